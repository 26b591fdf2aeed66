package dashboard

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gyre-dataflow/gyre/internal/hosts"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// At returns a listener that serves a [Page] at an address while the run lasts, in its first process. Ready, if not nil, is told the page's URL.
func At(address string, ready func(url string)) eventlog.Listener {
	return &servedPage{Page: New(), address: address, ready: ready}
}

type servedPage struct {
	*Page
	address string
	ready   func(string)
	server  *Server
}

func (s *servedPage) Open(run eventlog.Run) (err error) {
	if err := s.Page.Open(run); err != nil {
		return err
	}
	if s.server, err = s.Serve(s.address); err == nil && s.ready != nil {
		s.ready(s.server.URL)
	}
	return err
}

func (s *servedPage) Close() error { return errors.Join(s.Page.Close(), s.server.Close()) }

// Server serves a page until it is closed.
type Server struct {
	URL     string
	http    http.Server
	serving sync.WaitGroup
}

// Serve listens at host:port. Given only a port, as "8080" or ":8080", it listens on loopback, and port 0 is any that is free. The page
// has no password, and shows names from the program's source.
func (p *Page) Serve(address string) (*Server, error) {
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("the dashboard: %w", err)
	}
	s := &Server{URL: "http://" + listener.Addr().String() + "/", http: http.Server{Handler: p, ReadHeaderTimeout: 10 * time.Second}}
	if isLoopback(listener.Addr().String()) {
		s.http.Handler = onlyAsLoopback(p)
	}
	s.serving.Go(func() { _ = s.http.Serve(listener) }) // It ends only when it is closed.
	return s, nil
}

// Close ends all connections.
func (s *Server) Close() error {
	defer s.serving.Wait()
	return s.http.Close()
}

// onlyAsLoopback refuses other names, since a site could point its own at loopback and then read the page.
func onlyAsLoopback(h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isLoopback(r.Host) {
			h.ServeHTTP(w, r)
		} else {
			http.Error(w, "this dashboard answers only as localhost", http.StatusForbidden)
		}
	})
}

func isLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	return hosts.IsLoopback(host)
}
