package gateway

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/protocol"
)

func (g *Gateway) getUsage(w http.ResponseWriter, r *request) error {
	filter, err := client.ParseFilter(r.URL.Query().Get)
	by, byErr := protocol.ParseDimensions(r.URL.Query()["by"])
	if err := cmp.Or(err, byErr); err != nil {
		return err
	}
	report, err := g.Client.Usage(r.Context(), filter, by)
	if err != nil {
		return err
	}
	if wantsCSV(r) {
		return respondCSV(w, render.UsageCSV(&report))
	}
	return respond(w, http.StatusOK, &report)
}

func (g *Gateway) getFailures(w http.ResponseWriter, r *request) error {
	filter, limit, err := filterAndLimit(r)
	if err != nil {
		return err
	}
	var body struct {
		Failures []protocol.Cluster `json:"failures"`
	}
	if body.Failures, err = g.Client.Failures(r.Context(), filter, limit); err != nil {
		return err
	}
	if wantsCSV(r) {
		return respondCSV(w, render.FailuresCSV(body.Failures))
	}
	return respond(w, http.StatusOK, &body)
}

// sessionsCSV is not paged, since a CSV file has no place to say that there is more.
func (g *Gateway) sessionsCSV(w http.ResponseWriter, r *request, filter protocol.Filter, limit int) error {
	sessions, err := g.Client.List(r.Context(), filter, limit)
	if err != nil {
		return err
	}
	return respondCSV(w, render.SessionsCSV(sessions))
}

func filterAndLimit(r *request) (protocol.Filter, int, error) {
	filter, err := client.ParseFilter(r.URL.Query().Get)
	limit, limitErr := query(r, "limit", func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 31) })
	return filter, int(limit), cmp.Or(err, limitErr)
}

func wantsCSV(r *request) bool { return r.URL.Query().Get("format") == "csv" || accepts(r, "text/csv") }

func respondCSV(w http.ResponseWriter, sheet render.Sheet) error {
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	_ = render.CSV(w, sheet) // a client that has gone needs no answer
	return nil
}
