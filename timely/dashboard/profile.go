package dashboard

import (
	"fmt"
	"net/http"
	"runtime/pprof"
	"time"
)

// serveProfile does what `go tool pprof` needs. To import net/http/pprof would also add it to the user's default server.
func serveProfile(w http.ResponseWriter, r *http.Request) {
	switch name := r.PathValue("name"); {
	case name == "":
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		index := "profile?seconds=30\n"
		for _, p := range pprof.Profiles() {
			index += p.Name() + "\n"
		}
		_, _ = fmt.Fprint(w, index) // Here and below, only a client that has gone can fail a write.
	case name == "profile":
		serveCPUProfile(w, r)
	case pprof.Lookup(name) != nil:
		_ = pprof.Lookup(name).WriteTo(w, max(0, number(r, "debug")))
	default:
		http.NotFound(w, r)
	}
}

func serveCPUProfile(w http.ResponseWriter, r *http.Request) {
	length := 30 * time.Second
	if seconds := number(r, "seconds"); seconds > 0 {
		length = time.Duration(min(seconds, 3600)) * time.Second
	}
	if err := pprof.StartCPUProfile(w); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	defer pprof.StopCPUProfile()
	select {
	case <-time.After(length):
	case <-r.Context().Done():
	}
}
