//go:build linux

package dashboard_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/dashboard"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

var writingListeners = map[string]func(string) eventlog.Listener{"recording": eventlog.File, "drawing": dashboard.Graph}

// newFIFO returns one that has a reader.
func newFIFO(t *testing.T) (path string, reader *os.File) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "fifo")
	err := syscall.Mkfifo(path, 0o600)
	if err == nil {
		reader, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reader.Close() })
	return path, reader
}

// runHeardBy builds two dataflows, of which the second is larger, and then calls end.
func runHeardBy(ctx context.Context, l eventlog.Listener, end func() error) error {
	return timely.Run(ctx, timely.Config{Workers: 1, Listeners: []eventlog.Listener{l}}, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) { timely.NewInput[int](s) })
		w.Dataflow(func(s *timely.Scope) { timely.NewInput[int](s).Stream().Inspect(func(timely.Time, int) {}) })
		return end()
	})
}

func TestARunFailsIfAListenersReaderLeaves(t *testing.T) {
	for name, listener := range writingListeners {
		path, reader := newFIFO(t)
		if err := runHeardBy(t.Context(), listener(path), reader.Close); !errors.Is(err, syscall.EPIPE) || !strings.Contains(fmt.Sprint(err), path) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestARunCanBeStoppedWhileItWaitsForAReader(t *testing.T) {
	for name, listener := range writingListeners {
		path, reader := newFIFO(t)
		_ = reader.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		if err := runHeardBy(ctx, listener(path), ctx.Err); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
		cancel()
	}
}

func TestAStalledReaderDoesNotHideAFailure(t *testing.T) {
	effort.WaitsForSeconds(t)
	for name, listener := range writingListeners {
		path, _ := newFIFO(t)
		filler, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			t.Fatal(err)
		}
		_ = filler.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
		_, _ = filler.Write(make([]byte, 4<<20))
		_ = filler.Close()
		failure := errors.New("the program failed")
		if err := runHeardBy(t.Context(), listener(path), func() error { return failure }); !errors.Is(err, failure) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAPipeGetsOneDrawing(t *testing.T) {
	path, reader := newFIFO(t)
	err := runHeardBy(t.Context(), dashboard.Graph(path), func() error { return nil })
	text, readErr := io.ReadAll(reader)
	if err != nil || readErr != nil || strings.Count(string(text), "digraph") != 1 || !strings.Contains(string(text), "Inspect") {
		t.Errorf("got %v, %v and\n%s", err, readErr, text)
	}
}
