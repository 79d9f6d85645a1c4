package harness

import (
	"context"
	"net/http"
	"regexp"
)

// Server is a running "reel serve", with a client for its HTTP API.
type Server struct {
	*Process
	API
}

var servingURL = regexp.MustCompile(`url\W+(http://[\d.:]+)`)

// Serve starts "reel serve" with these arguments, and waits until it is ready.
func (s *Site) Serve(args ...string) *Server {
	s.t.Helper()
	server := s.Launch(args...)
	server.AwaitReady()
	return server
}

// Launch is Serve for a process that may not be ready until others have started. It listens
// on a free port, unless the arguments hold a --listen.
func (s *Site) Launch(args ...string) *Server {
	s.t.Helper()
	return s.Start(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...).Serving()
}

// Serving waits until a "reel serve" has started its services.
func (p *Process) Serving() *Server {
	p.t.Helper()
	p.AwaitLog("serving", 1)
	return &Server{p, NewAPI(p.t, servingURL.FindStringSubmatch(p.Stderr())[1])}
}

// AwaitReady waits until /readyz says so.
func (s *Server) AwaitReady() {
	s.API.t.Helper()
	Eventually(s.API.t, s.String()+" is ready", func() bool {
		response, err := s.Try(context.Background(), http.MethodGet, "/readyz", "")
		return err == nil && response.Status == http.StatusOK
	})
}
