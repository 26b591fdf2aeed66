package communication_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
)

// newUser gives the test empty cache and temporary directories, and returns where the secret will be.
func newUser(t *testing.T) (path string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("it knows where Linux has its caches")
	}
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Setenv("TMPDIR", t.TempDir())
	return filepath.Join(cache, "gyre", "cluster-secret")
}

func requirePrivateFile(t *testing.T, pattern string) {
	t.Helper()
	files, _ := filepath.Glob(pattern)
	if len(files) != 1 {
		t.Fatalf("%s matches %v", pattern, files)
	}
	if info, err := os.Stat(files[0]); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the secret is %v, %v", info, err)
	}
}

func TestProcessesThatRaceToMakeTheSecretAgreeOnIt(t *testing.T) {
	path := newUser(t)
	requireSuccess(t, runAll(t, members(t, 6, Cluster{}), 1, greetAll)...)
	requirePrivateFile(t, path+"*")
}

func TestAUserWithoutAHomeHasASecretToo(t *testing.T) {
	newUser(t)
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("HOME", "")
	requireSuccess(t, runAll(t, members(t, 2, Cluster{}), 1, greetAll)...)
	requirePrivateFile(t, filepath.Join(os.TempDir(), "*"))
}

func TestASecretThatOthersMayKnowIsRefused(t *testing.T) {
	key := []byte(strings.Repeat("k", 32))
	for name, plant := range map[string]func(path string){
		"readable": func(path string) { requireSuccess(t, os.WriteFile(path, key, 0o600), os.Chmod(path, 0o640)) },
		"empty":    func(path string) { requireSuccess(t, os.WriteFile(path, nil, 0o600)) },
		"a link":   func(path string) { requireSuccess(t, os.WriteFile(path+"2", key, 0o600), os.Symlink(path+"2", path)) },
	} {
		path := newUser(t)
		requireSuccess(t, os.Mkdir(filepath.Dir(path), 0o700))
		plant(path)
		for _, err := range runAll(t, members(t, 2, Cluster{}), 1, greetAll) {
			if !strings.Contains(fmt.Sprint(err), path) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestAnotherUserCanNeitherJoinNorStopACluster(t *testing.T) {
	path := newUser(t)
	all := members(t, 2, Cluster{})
	first := start(t.Context(), all[0], 1, greetAll)
	dial(t, all[0].Hosts[0]) // Process 0 has read its secret.

	theirs := newUser(t)
	requireBlame(t, start(t.Context(), all[1], 1, greetAll)(), 0, "another secret, or the connection is forwarded; this process has the one in "+theirs)

	t.Setenv("XDG_CACHE_HOME", filepath.Dir(filepath.Dir(path)))
	requireSuccess(t, start(t.Context(), all[1], 1, greetAll)(), first())
}

func TestAProofDoesNotPassThroughARelay(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	all := members(t, 2, Cluster{Secret: strings.Repeat("k", 32)})
	interpose(t, &all[1])
	first := start(ctx, all[0], 1, greetAll)
	requireBlame(t, start(ctx, all[1], 1, greetAll)(), 0, "the connection is forwarded")
	stop()
	if first() == nil {
		t.Error("process 0 took the relay for a member")
	}
}

func TestAnInsecureProcessCannotJoinTheOthers(t *testing.T) {
	effort.WaitsForSeconds(t)
	for insecure, words := range []string{"it asks for a secret", "it offers no secret"} {
		all := members(t, 2, Cluster{ConnectTimeout: time.Second})
		all[insecure].Insecure = true
		errs := runAll(t, all, 1, greetAll)
		requireBlame(t, errs[0], 1, words)
		requireBlame(t, errs[1], 0, "perhaps only one end has --tls or --insecure")
	}
}
