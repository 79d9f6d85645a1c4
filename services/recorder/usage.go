package recorder

import (
	"iter"
	"maps"
	"slices"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/protocol"
)

func (r *Recorder) usage(request api.UsageRequest) (reply api.Usage, err error) {
	report := &report{request: &request, rows: api.UsageRows{}}
	reply.Next, err = r.answer(&request.ListRequest, func(p *page) {
		if f, ok := familyFor(&request); ok {
			p.sumRollups(f, report)
			return
		}
		p.scan(func(row *row) (full bool) {
			report.add(&row.Summary, 1, p.usedBy(row))
			return report.full()
		})
	})
	reply.Rows, reply.Total = slices.Collect(maps.Values(report.rows)), report.total
	return reply, err
}

// usedBy yields what a session used within the filter: its few cells if they can tell, or else each of its charges.
func (rd *reader) usedBy(row *row) iter.Seq[charge] {
	if row.Long || splits(rd.filter.Since, row.Cells) {
		return rd.entries[charge](partCharges, row)
	}
	return rd.picked(row.Cells)
}

// picked yields the cells that the filter does not rule out. None holds anything from before a fork.
func (rd *reader) picked(cells []charge) iter.Seq[charge] {
	return slices.Values(slices.DeleteFunc(cells, func(c charge) bool { return !c.concerns(rd.filter, 0) }))
}

// report is a page of usage in the making.
type report struct {
	request *api.UsageRequest
	rows    api.UsageRows
	total   protocol.Tally
}

func (r *report) full() bool { return len(r.rows) >= pageGroups }

// add adds the charges of some sessions that have the same user and labels, and fall into the same rows.
func (r *report) add(s *protocol.Summary, sessions int, charges iter.Seq[charge]) {
	tallies := map[slot]protocol.Tally{}
	for c := range charges {
		key := slotOf(&c, r.request)
		tally := tallies[key]
		tally.Add(c.tally())
		tallies[key] = tally
	}
	for key, tally := range tallies {
		r.total.Add(tally)
		tally.Sessions = sessions
		r.rows.Add(protocol.UsageRow{Group: key.group(s, r.request.By), Tally: tally})
	}
	r.total.Sessions += min(len(tallies), 1) * sessions
}

// slot is the part of a group that varies within a session.
type slot struct{ agent, model, day string }

func slotOf(c *charge, request *api.UsageRequest) (key slot) {
	for _, d := range request.By {
		switch d {
		case protocol.ByAgent:
			key.agent = c.Agent
		case protocol.ByModel:
			key.model = c.Model.Plugin
		case protocol.ByDay:
			key.day = request.Zone.Day(c.At)
		default:
		}
	}
	return key
}

func (c slot) group(s *protocol.Summary, by []protocol.Dimension) map[protocol.Dimension]string {
	group := make(map[protocol.Dimension]string, len(by))
	for _, d := range by {
		switch d {
		case protocol.ByAgent:
			group[d] = c.agent
		case protocol.ByModel:
			group[d] = c.model
		case protocol.ByDay:
			group[d] = c.day
		case protocol.ByUser:
			group[d] = s.User
		default:
			group[d] = s.Labels[d.Label()]
		}
	}
	return group
}
