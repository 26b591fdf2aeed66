package communication_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/loopback"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
)

func credentials(t *testing.T) *tls.Config {
	t.Helper()
	dir := t.TempDir()
	requireSuccess(t, communication.WriteCredentials(dir, time.Hour))
	config, err := communication.LoadCredentials(dir)
	requireSuccess(t, err)
	return config
}

func TestProcessesMayStartInAnyOrder(t *testing.T) {
	for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {1, 2, 0}, {2, 0, 1}} {
		all := members(t, 3, Cluster{})
		var waits []func() error
		for _, process := range order {
			waits = append(waits, start(t.Context(), all[process], 1, greetAll))
			time.Sleep(20 * time.Millisecond)
		}
		requireSuccess(t, waits[0](), waits[1](), waits[2]())
	}
}

func TestAClusterServesOneRunAfterAnother(t *testing.T) {
	done := make(chan error)
	for _, c := range members(t, 3, Cluster{}) {
		go func() {
			var err error
			for run := 0; run < 30 && err == nil; run++ {
				err = start(t.Context(), c, 1, greetAll)()
			}
			done <- err
		}()
	}
	requireSuccess(t, <-done, <-done, <-done)
}

// To process 1, the cut is what the death of process 0 would be.
func TestAConnectionThatBreaksBeforeTheClusterFormsIsMadeAgain(t *testing.T) {
	all := members(t, 3, Cluster{Insecure: true})
	r := interpose(t, &all[1])
	first, second := start(t.Context(), all[0], 1, greetAll), start(t.Context(), all[1], 1, greetAll)
	<-r.connected
	r.cut()
	<-r.connected
	requireSuccess(t, start(t.Context(), all[2], 1, greetAll)(), first(), second())
}

func TestAProcessThatIsStoppedBeforeTheClusterFormsMayStartAgain(t *testing.T) {
	all := members(t, 3, Cluster{Settings: map[string]string{"long": strings.Repeat("x", 1<<20), "latin": "caf\xe9"}})
	ctx, stop := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer stop()
	second := start(t.Context(), all[1], 1, greetAll)
	if err := start(ctx, all[0], 1, greetAll)(); err == nil {
		t.Error("the process was not stopped")
	}
	requireSuccess(t, loopback.AwaitDial(t.Context(), all[0].Hosts[0])) // Process 1 has seen it go.
	requireSuccess(t, append(runAll(t, []Cluster{all[0], all[2]}, 1, greetAll), second())...)
}

func TestAMissingProcessIsNamed(t *testing.T) {
	effort.WaitsForSeconds(t)
	for missing, words := range []string{"no connection within 300ms: dial tcp", "no connection within 300ms", "no connection within 300ms"} {
		all := members(t, 3, Cluster{ConnectTimeout: 300 * time.Millisecond})
		for _, err := range runAll(t, append(all[:missing], all[missing+1:]...), 1, greetAll) {
			requireBlame(t, err, missing, words)
		}
	}
}

func TestEveryProcessHearsWhatDiffers(t *testing.T) {
	effort.WaitsForSeconds(t)
	for want, differ := range map[string]func(c *Cluster, workers *int){
		`workers "2"`:        func(_ *Cluster, workers *int) { *workers = 2 },
		`processes "4"`:      func(c *Cluster, _ *int) { c.Hosts = append(c.Hosts, "127.0.0.1:1") },
		`peer timeout "9s"`:  func(c *Cluster, _ *int) { c.PeerTimeout = 9 * time.Second },
		`damping "0.5", but`: func(c *Cluster, _ *int) { c.Settings = map[string]string{"damping": "0.5"} },
	} {
		all, workers := members(t, 3, Cluster{ConnectTimeout: time.Second}), 1
		differ(&all[2], &workers)
		odd := start(t.Context(), all[2], workers, greetAll)
		for _, err := range runAll(t, all[:2], 1, greetAll) {
			requireBlame(t, err, 2, "it has "+want)
		}
		if err := odd(); err == nil || !strings.Contains(err.Error(), "but process 2 has") {
			t.Errorf("%s: the odd one got %v", want, err)
		}
	}
}

func TestStrangersDoNoHarm(t *testing.T) {
	const magic = "GYRE\r\n\x1a\n"
	pester := func(address string) {
		_ = dial(t, address).Close()
		dial(t, address) // This one stays, and says nothing.
		for _, junk := range []string{"GET / HTTP/1.1\r\n\r\n", magic + strings.Repeat("\xff", 10), magic + strings.Repeat("\x00", 10)} {
			conn := dial(t, address)
			_, _ = conn.Write([]byte(junk))
			if answer, _ := io.ReadAll(conn); bytes.Contains(answer, []byte(magic)) {
				t.Errorf("%q was answered", junk)
			}
		}
	}
	for _, common := range []Cluster{{}, {Insecure: true}, {TLS: credentials(t)}} {
		all := members(t, 2, common)
		running, pestered := make(chan struct{}), make(chan struct{})
		first := start(t.Context(), all[0], 1, func(ctx context.Context, e Endpoint) error {
			close(running)
			<-pestered
			return greetAll(ctx, e)
		})
		pester(all[0].Hosts[0])
		second := start(t.Context(), all[1], 1, greetAll)
		<-running
		pester(all[0].Hosts[0])
		close(pestered)
		requireSuccess(t, first(), second())
	}
}

func TestWrongCredentialsAreRefused(t *testing.T) {
	effort.WaitsForSeconds(t)
	ours, theirs := credentials(t), credentials(t)
	trusting := theirs.Clone()
	trusting.RootCAs = ours.RootCAs
	for _, c := range []struct {
		dialler             *tls.Config
		listener, whoDialed string
	}{
		{theirs, "bad certificate", "unknown authority"},
		{trusting, "certificate", "remote error"},
		{nil, "does not look like a TLS handshake", "no connection within"},
	} {
		all := members(t, 2, Cluster{TLS: ours, ConnectTimeout: 500 * time.Millisecond})
		all[1].TLS = c.dialler
		errs := runAll(t, all, 1, greetAll)
		requireBlame(t, errs[0], 1, c.listener)
		requireBlame(t, errs[1], 0, c.whoDialed)
	}
}

func TestCredentialsArePrivateAndNeverReplaced(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	requireSuccess(t, communication.WriteCredentials(dir, time.Hour))
	if info, err := os.Stat(filepath.Join(dir, "tls.key")); err != nil || info.Mode().Perm()&0o077 != 0 && os.PathSeparator == '/' {
		t.Errorf("the key is %v, %v", info, err)
	}
	if err := communication.WriteCredentials(dir, time.Hour); err == nil {
		t.Error("credentials were replaced")
	}
}

// Check opens no socket.
func TestHostsBeyondLoopbackNeedTLSOrConsent(t *testing.T) {
	for host, allowed := range map[string]bool{"127.0.0.9": true, "[::1]": true, "localhost": true, "192.0.2.1": false, "0.0.0.0": false, "": false, "host.invalid": false} {
		c := Cluster{Hosts: []string{"127.0.0.1:1", host + ":2"}}
		if err := c.Check(); (err == nil) != allowed {
			t.Errorf("%q: got %v", host, err)
		}
		requireSuccess(t, Cluster{Hosts: c.Hosts, Insecure: true}.Check(), Cluster{Hosts: c.Hosts, TLS: new(tls.Config)}.Check())
	}
}

func TestProcessesThatShareCoresAgreeOnTheFewestWorkers(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(9))
	for least, want := range map[int]int{2: 2, 5: 3} {
		var waits []func() error
		for i, c := range members(t, 3, Cluster{ShareCores: true}) {
			waits = append(waits, start(t.Context(), c, least+i, func(ctx context.Context, e Endpoint) error {
				if e.Peers() != 3*want {
					t.Errorf("there are %d workers in all, want %d", e.Peers(), 3*want)
				}
				return greetAll(ctx, e)
			}))
		}
		requireSuccess(t, waits[0](), waits[1](), waits[2]())
	}
}
