package recorder

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/protocol"
)

// pageTime ends a page well before its client would ask again.
const pageTime = 500 * time.Millisecond

// page is the making of one page of an answer. It goes from the latest session to start towards the earliest.
type page struct {
	*reader
	request *api.ListRequest
	// at is the latest session that is still to be considered, or 0 at the end.
	at      uint64
	started time.Time
}

// answer catches up, and has fill make a page. It returns where the next begins.
func (r *Recorder) answer(request *api.ListRequest, fill func(*page)) (next string, err error) {
	before, err := strconv.ParseUint(cmp.Or(request.After, strconv.FormatUint(request.Through+1, 10)), 10, 64)
	if err != nil || before == 0 {
		return "", protocol.Errorf(protocol.CodeInvalid, "%.40q is not a page's \"next\"", request.After)
	}
	search, err := parseSearch(request.Text)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(r.ctx, time.Second)
	defer cancel()
	if err := r.catchUp(ctx, request.Through); err != nil {
		return "", protocol.Errorf(protocol.CodeUnavailable, "the recorder is at commit %d of %d", r.Checkpoint(), request.Through)
	}
	p := &page{request: request, at: min(before-1, r.Checkpoint()), started: time.Now()}
	if p.reader, err = r.store.read(); err != nil {
		return "", err
	}
	defer p.close()
	p.filter, p.demands, p.search = &request.Filter, facetsOf(&request.Filter), search
	if request.Unread {
		p.demands = append(p.demands, facetUnread)
	}
	if fill(p); p.err != nil { // with no code, it would be "unavailable", and its client would ask for ever
		return "", protocol.Errorf(protocol.CodeCorrupt, "the recorder cannot read its directory; stop it and delete that, to have it rebuilt: %v", p.err)
	}
	if p.at == 0 {
		return "", nil
	}
	return strconv.FormatUint(p.at+1, 10), nil
}

func (p *page) late() bool { return time.Since(p.started) > pageTime }

// scan visits the sessions that pass the filter and have the facets, until visit says that the page is full.
func (p *page) scan(visit func(*row) (full bool), facets ...facet) {
	if len(p.request.Only) > 0 {
		p.scanNamed(visit)
		return
	}
	sets := p.narrow()
	for _, f := range facets {
		sets = append(sets, p.having(f))
	}
	if len(sets) == 0 {
		sets = append(sets, p.under(kindRow))
	}
	for p.at > 0 && p.err == nil {
		var full bool
		if row := p.step(sets); row != nil && p.matches(row) {
			full = visit(row)
		}
		if full || p.late() {
			return
		}
	}
}

// step moves past the session that it is at, and returns its row if every set has it. Each set may skip ahead.
func (p *page) step(sets []postings) *row {
	for i, set := range sets {
		at := set(p.at)
		skipped := at != p.at && i > 0 // the sets before it have yet to agree
		if p.at = at; at == 0 || skipped {
			return nil
		}
	}
	p.at--
	return p.row(p.at + 1)
}

func (p *page) scanNamed(visit func(*row) bool) {
	for _, id := range p.request.Only {
		row, err := loadRow(p.db, id)
		if p.fail(err); row != nil && p.matches(row) {
			visit(row)
		}
	}
	p.at = 0
}

func (rd *reader) matches(row *row) bool {
	return !slices.ContainsFunc(rd.demands, func(f facet) bool { return !slices.Contains(row.facets(), f) }) &&
		strings.HasPrefix(row.Summary.SessionID, rd.filter.Prefix) &&
		!row.Summary.UpdatedAt.Before(rd.filter.Since) &&
		(len(rd.search) == 0 || rd.search.foundIn(rd.pieces(partWords, row)))
}
