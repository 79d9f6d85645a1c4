package gateway

import (
	"cmp"
	"strconv"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/protocol"
)

func (g *Gateway) listSessions(r *request, _ *none) (*protocol.SessionList, error) {
	q, err := parseReport(r)
	if err != nil {
		return nil, err
	}
	if q.csv { // not paged, since a CSV file has no place to say that there is more
		sessions, err := g.Client.List(r.Context(), q.filter, q.limit)
		if err != nil {
			return nil, err
		}
		respondCSV(r, render.SessionsCSV(sessions))
		return nil, nil
	}
	list, err := g.Client.Page(r.Context(), api.ListRequest{Filter: q.filter, After: r.URL.Query().Get(afterPageParam.Name), Limit: cmp.Or(q.limit, 100)})
	return &protocol.SessionList{Sessions: list.Sessions, Next: list.Next}, err
}

func (g *Gateway) getUsage(r *request, _ *none) (*protocol.UsageReport, error) {
	q, err := parseReport(r)
	by, byErr := protocol.ParseDimensions(r.URL.Query()[byParam.Name])
	if err := cmp.Or(err, byErr); err != nil {
		return nil, err
	}
	report, err := g.Client.Usage(r.Context(), q.filter, by)
	if err == nil && q.csv {
		respondCSV(r, render.UsageCSV(&report))
		return nil, nil
	}
	return &report, err
}

func (g *Gateway) getFailures(r *request, _ *none) (*protocol.FailureList, error) {
	q, err := parseReport(r)
	if err != nil {
		return nil, err
	}
	failures, err := g.Client.Failures(r.Context(), q.filter, q.limit)
	if err == nil && q.csv {
		respondCSV(r, render.FailuresCSV(failures))
		return nil, nil
	}
	return &protocol.FailureList{Failures: failures}, err
}

func (g *Gateway) listWorkers(*request, *none) (*protocol.MemberList, error) {
	return &protocol.MemberList{Workers: g.Members()}, nil
}

// reportQuery is what the calls that report on many sessions are asked.
type reportQuery struct {
	filter protocol.Filter
	limit  int
	csv    bool
}

func parseReport(r *request) (reportQuery, error) {
	filter, err := client.ParseFilter(r.URL.Query().Get)
	limit, limitErr := r.query(limitParam, func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 31) })
	format := r.URL.Query().Get(formatParam.Name)
	if format != "" && format != "json" && format != "csv" {
		err = protocol.Errorf(protocol.CodeInvalid, "format %.40q is not json or csv", format)
	}
	return reportQuery{filter, int(limit), format == "csv" || format == "" && accepts(r, csvForm.mediaType)}, cmp.Or(err, limitErr)
}

func respondCSV(r *request, sheet render.Sheet) {
	r.w.Header().Set("Content-Type", csvForm.mediaType+"; charset=utf-8")
	_ = render.CSV(r.w, sheet) // a client that has gone needs no answer
}
