package recorder

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Sessions that used the same agents and models in the same quarters of an hour fall into the same rows of any
// report. So the recorder keeps their sum, a rollup, and a report reads that in their place and is still exact.
// A session that is running, or has too many cells to share them with others, is loose: it is read by itself.

const (
	maxCells = 16
	// Rollups are kept apart for each run of this many commits that their sessions began in. A page takes whole
	// runs, so a session that comes to rest between two pages is still counted once.
	runLength = 1 << 18
)

// family is a way of rolling sessions up, and the kind of its keys: run, latest quarter, digest.
type family byte

const (
	byTime   family = 'q'
	byLabels family = 'l'
	byUser   family = 'o' // its cells have no time
)

// rollup is the sum of some sessions' cells.
type rollup struct {
	User     string            `json:",omitzero"`
	Labels   map[string]string `json:",omitempty"`
	Sessions int
	Cells    []charge
}

// addCell adds a charge to the cell of its time, agent and model.
func addCell(cells []charge, c charge, at time.Time) []charge {
	c.Seq, c.At = 1, at.UTC()
	if i := slices.IndexFunc(cells, func(cell charge) bool { return cell.origin == c.origin }); i >= 0 {
		cells[i].add(&c, 1)
		return cells
	}
	return append(cells, c)
}

func (row *row) noteCell(c charge) {
	if row.Long {
		return
	}
	if row.Cells = addCell(row.Cells, c, c.At.Truncate(quarter)); len(row.Cells) > maxCells {
		row.Cells, row.Long = nil, true
	}
}

// splits reports whether a time is within a cell's quarter. The cell does not say which of its charges came before it.
func splits(t time.Time, cells []charge) bool {
	return slices.ContainsFunc(cells, func(c charge) bool { return c.At.Before(t) && t.Before(c.At.Add(quarter)) })
}

func (row *row) loose() bool {
	return row.Long || len(row.Cells) > 0 && row.Summary.Status == events.Running
}

// share returns what the session adds to rollups, which may be nothing.
func (row *row) share() rollup {
	if row.loose() {
		return rollup{}
	}
	return rollup{row.Summary.User, row.Summary.Labels, 1, slices.Clone(row.Cells)}
}

// rollups holds the changes that a batch makes, by key.
type rollups map[string]*rollup

// add adds a session's share to each family, or with a sign of -1 takes it away.
func (changes rollups) add(first uint64, share rollup, sign int) {
	if len(share.Cells) == 0 {
		return
	}
	var timeless []charge
	for _, c := range share.Cells {
		timeless = addCell(timeless, c, time.Time{})
	}
	changes.addTo(byTime, first, &rollup{Sessions: 1, Cells: share.Cells}, sign)
	changes.addTo(byLabels, first, &rollup{Labels: share.Labels, Sessions: 1, Cells: share.Cells}, sign)
	changes.addTo(byUser, first, &rollup{User: share.User, Sessions: 1, Cells: timeless}, sign)
}

func (changes rollups) addTo(f family, first uint64, share *rollup, sign int) {
	shape, latest := fmt.Appendf(nil, "%q %q", share.User, share.Labels), uint64(0)
	for _, c := range share.Cells {
		shape, latest = fmt.Appendf(shape, " %d %q %q", c.At.Unix(), c.Agent, c.Model), max(latest, quarterOf(c.At))
	}
	k := string(key(byte(f), first/runLength, latest, digest(shape)))
	if changes[k] == nil {
		changes[k] = &rollup{}
	}
	changes[k].add(share, sign)
}

// add adds a rollup of the same shape.
func (r *rollup) add(other *rollup, sign int) {
	r.User, r.Labels, r.Sessions = other.User, other.Labels, r.Sessions+sign*other.Sessions
	for i := range other.Cells {
		if i == len(r.Cells) {
			r.Cells = append(r.Cells, charge{origin: other.Cells[i].origin})
		}
		r.Cells[i].add(&other.Cells[i], sign)
	}
}

func (changes rollups) write(db pebble.Reader, batch *pebble.Batch) error {
	for k, change := range changes {
		var sum rollup
		_, err := get(db, []byte(k), &sum)
		if sum.add(change, 1); sum.Sessions == 0 {
			err = errors.Join(err, batch.Delete([]byte(k), nil))
		} else {
			err = errors.Join(err, set(batch, []byte(k), &sum))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// familyFor returns the family of rollups that can answer a request, if one can.
func familyFor(request *api.UsageRequest) (_ family, ok bool) {
	if f := request.Filter; len(request.Only) > 0 || f != (protocol.Filter{Agent: f.Agent, Model: f.Model, Since: f.Since}) {
		return 0, false
	}
	user := slices.Contains(request.By, protocol.ByUser)
	if slices.ContainsFunc(request.By, func(d protocol.Dimension) bool { return d.Label() != "" }) {
		return byLabels, !user
	}
	if !user {
		return byTime, true
	}
	return byUser, request.Since.IsZero() && !slices.Contains(request.By, protocol.ByDay)
}

// sumRollups fills a page of a report from rollups, and from the sessions that they cannot stand for.
func (p *page) sumRollups(f family, report *report) {
	since := p.filter.Since
	single := []postings{p.having(facetLoose)}
	if !since.Truncate(quarter).Equal(since) {
		single = []postings{union(single[0], p.under(kindActive, quarterOf(since)))}
	}
	for p.at > 0 && p.err == nil {
		run := p.at / runLength
		for _, data := range p.between(key(byte(f), run, quarterOf(since)), key(byte(f), run, math.MaxUint64)) {
			var sum rollup
			if p.fail(json.Unmarshal(data, &sum)); !splits(since, sum.Cells) {
				report.add(&protocol.Summary{User: sum.User, Labels: sum.Labels}, sum.Sessions, p.picked(sum.Cells))
			}
		}
		for p.at = run*runLength + runLength - 1; single[0](p.at) >= max(run*runLength, 1); {
			if row := p.step(single); row != nil && (row.loose() || splits(since, row.Cells)) {
				report.add(&row.Summary, 1, p.usedBy(row))
			}
		}
		if p.at = max(run*runLength, 1) - 1; report.full() || p.late() {
			return
		}
	}
}
