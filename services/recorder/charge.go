package recorder

import (
	"math"
	"reflect"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// charge is what one event used. A turn_end's totals are never read, since they include child sessions.
type charge struct {
	origin
	Turns      int     `json:"n,omitzero"`
	ModelCalls int     `json:"r,omitzero"`
	ToolCalls  int     `json:"c,omitzero"`
	Input      int64   `json:"i,omitzero"`
	Output     int64   `json:"o,omitzero"`
	Cached     int64   `json:"h,omitzero"`
	Cost       float64 `json:"$,omitzero"`
}

func (c *charge) tally() protocol.Tally {
	return protocol.Tally{
		Turns: c.Turns, ModelCalls: c.ModelCalls, ToolCalls: c.ToolCalls, Cost: c.Cost,
		Usage: events.Usage{Input: c.Input, Output: c.Output, Cached: c.Cached},
	}
}

// add adds another charge's amounts, or with a sign of -1 takes them away. Cost is rounded as in a Tally.
func (c *charge) add(o *charge, sign int) {
	c.Turns, c.ModelCalls, c.ToolCalls = c.Turns+sign*o.Turns, c.ModelCalls+sign*o.ModelCalls, c.ToolCalls+sign*o.ToolCalls
	c.Input, c.Output, c.Cached = c.Input+int64(sign)*o.Input, c.Output+int64(sign)*o.Output, c.Cached+int64(sign)*o.Cached
	c.Cost = (math.Round(c.Cost*1e9) + float64(sign)*math.Round(o.Cost*1e9)) / 1e9
}

// noteCharge counts a turn with its first answer, so that it falls to the model that gave it.
func (row *row) noteCharge(e *events.Event) {
	if row.forking && (e.Type() == events.TypeModelResponse || e.Type() == events.TypeToolCall) {
		return // a fork may begin by taking its parent's next response as it was
	}
	turn := &row.Turn
	c := charge{origin: turn.origin(e)}
	switch p := e.Payload.(type) {
	case *events.Agent:
		row.Rates.define(e.Seq, p)
		return
	case *events.Fork:
		row.Cells, row.Long = nil, false
		if row.Fork, row.Summary.Usage, row.Summary.Cost = e.Seq, (events.Usage{}), 0; p.Agent != nil {
			row.Rates.define(e.Seq, p.Agent)
		}
		return
	case *events.ModelResponse:
		if c.ModelCalls = 1; turn.Uncounted && turn.Aside == "" {
			c.Turns = 1
		}
		row.spend(&c, turn.answeredBy(p), p.Usage)
	case *events.AttemptFailed:
		if p.Usage == (events.Usage{}) {
			return
		}
		row.spend(&c, turn.asked(), p.Usage)
	case *events.ToolCall:
		c.ToolCalls = 1
	case *events.TurnEnd:
		if c.Turns = 1; !turn.Uncounted {
			return
		}
	default:
		return
	}
	row.charges = append(row.charges, c)
	row.noteCell(c)
}

// spend puts a model's tokens on a charge, and on the session's summary.
func (row *row) spend(c *charge, by model, usage events.Usage) {
	c.Model, c.Input, c.Output, c.Cached = by, usage.Input, usage.Output, usage.Cached
	c.Cost = row.Rates.price(max(row.Turn.Message, row.Fork), row.Turn.Agent, by.Plugin).Of(usage)
	spent := protocol.Tally{Usage: row.Summary.Usage, Cost: row.Summary.Cost}
	spent.Add(c.tally())
	row.Summary.Usage, row.Summary.Cost = spent.Usage, spent.Cost
}

// rates is every change to a price in a session, oldest first. A queued message keeps the definition that it came with.
type rates []rate

type rate struct {
	Seq          uint64
	Agent, Model string
	Price        *events.Price
}

func (r *rates) define(seq uint64, lead *events.Agent) {
	for _, agent := range lead.WithTeam() {
		for _, model := range append([]events.Binding{agent.Model}, agent.Models...) {
			if !reflect.DeepEqual(model.Price, r.price(seq, agent.Name, model.Plugin)) {
				*r = append(*r, rate{seq, agent.Name, model.Plugin, model.Price})
			}
		}
	}
}

// price returns what an agent paid for a model as of a seq, or nil.
func (r *rates) price(seq uint64, agent, model string) *events.Price {
	for _, rate := range slices.Backward(*r) {
		if rate.Seq <= seq && rate.Agent == agent && rate.Model == model {
			return rate.Price
		}
	}
	return nil
}
