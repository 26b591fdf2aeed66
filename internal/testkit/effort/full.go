//go:build full

package effort

// Full reports whether the tests are built with -tags full.
const Full = true
