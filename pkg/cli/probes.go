package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/reel/reel/internal/node"
)

// probes returns a mux with the health and readiness checks. All else goes to rest, or until there is a node is refused as starting.
func probes(ctx context.Context, serving *atomic.Pointer[node.Node], rest http.Handler) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		err := errors.New("starting or stopping")
		if n := serving.Load(); n != nil && ctx.Err() == nil {
			checking, cancel := context.WithTimeout(r.Context(), 900*time.Millisecond)
			defer cancel()
			err = n.Ready(checking)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if serving.Load() != nil {
			rest.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "1")
		http.Error(w, "starting", http.StatusServiceUnavailable)
	})
	return mux
}
