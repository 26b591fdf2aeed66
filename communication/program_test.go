package communication

import (
	"runtime/debug"
	"testing"
)

func TestOnlyABuildWithoutLocalSourceIsNamedByItsVersion(t *testing.T) {
	released := debug.Module{Version: "v1.2.3"}
	for name, c := range map[string]struct {
		main, dependency debug.Module
		want             bool
	}{
		"released":             {released, released, true},
		"a released fork":      {released, debug.Module{Version: "v1.2.3", Replace: &released}, true},
		"uncommitted":          {debug.Module{Version: "v1.2.3+dirty"}, released, false},
		"outside a repository": {debug.Module{Version: "(devel)"}, released, false},
		"a local dependency":   {released, debug.Module{Version: "v1.2.3", Replace: &debug.Module{Version: "(devel)"}}, false},
	} {
		if got := isVersioned(&debug.BuildInfo{Main: c.main, Deps: []*debug.Module{&c.dependency}}); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
