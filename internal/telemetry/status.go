package telemetry

import (
	"cmp"
	"net/http"
)

// StatusWriter remembers the status of the response that is written through it.
type StatusWriter struct {
	http.ResponseWriter
	status int
}

// WriteHeader implements http.ResponseWriter.
func (w *StatusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an http.ResponseController flush a stream.
func (w *StatusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Status returns the response's status.
func (w *StatusWriter) Status() int { return cmp.Or(w.status, http.StatusOK) }
