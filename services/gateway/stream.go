package gateway

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"strings"
)

func accepts(r *request, mediaType string) bool {
	return strings.Contains(r.Header.Get("Accept"), mediaType)
}

// beginStream sets the headers of a response that is sent in pieces.
func beginStream(r *request, mediaType string) (flush func() error) {
	r.w.Header().Set("Content-Type", mediaType)
	r.w.Header().Set("Cache-Control", "no-store")
	r.w.Header().Set("X-Accel-Buffering", "no")
	return http.NewResponseController(r.w).Flush
}

// openStream sends the headers of a response that has no end. Its context ends with the request, or at a shutdown.
func (g *Gateway) openStream(r *request, mediaType string) (ctx context.Context, flush func() error, done func()) {
	ctx, cancel := context.WithCancel(r.Context())
	unhook := context.AfterFunc(g.Closing, cancel)
	if flush = beginStream(r, mediaType); flush() != nil {
		cancel()
	}
	return ctx, flush, func() {
		unhook()
		cancel()
	}
}

func writeNamed(w io.Writer, name string, body any) {
	_, _ = fmt.Fprintf(w, "event: %s\n", name)
	writeData(w, body)
}

// writeData ends a server-sent event.
func writeData(w io.Writer, body any) {
	if data, err := json.Marshal(body); err == nil {
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
}
