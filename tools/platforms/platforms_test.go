//go:build release

package platforms

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const root = "../.."

var otherPlatforms = []string{"GOOS=darwin GOARCH=arm64", "GOOS=windows GOARCH=amd64"}

func TestEveryPackageTypeChecksForOtherPlatforms(t *testing.T) {
	for _, platform := range otherPlatforms {
		all, err := packages.Load(&packages.Config{
			Mode: packages.LoadAllSyntax &^ packages.NeedTypesInfo, Dir: root, Env: append(os.Environ(), strings.Fields(platform)...),
		}, "work")
		if err != nil || len(all) == 0 {
			t.Fatalf("%s: %d packages, %v", platform, len(all), err)
		}
		for p := range packages.Postorder(all) {
			for _, err := range p.Errors {
				t.Errorf("%s: %v", platform, err)
			}
		}
	}
}

func TestTheCommandLinksForOtherPlatforms(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles everything again, for each")
	}
	for _, platform := range otherPlatforms {
		build := exec.CommandContext(t.Context(), "go", "build", "-o", os.DevNull, "./cmd/gyre")
		build.Dir, build.Env = root, append(os.Environ(), strings.Fields(platform)...)
		if said, err := build.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", platform, err, said)
		}
	}
}
