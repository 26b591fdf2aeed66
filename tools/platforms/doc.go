// Package platforms has only tests, with the build tag release. They check that Gyre builds for systems other than this one.
package platforms
