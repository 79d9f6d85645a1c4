package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/events"
)

// The lanes of a timeline, and their measures in pixels.
const (
	laneInput, laneModel, laneTools = 0, 1, 2

	laneTop, laneHeight, barHeight = 20, 26, 20
	// maxStack is how many calls that overlap get a strip of their own.
	maxStack = 4
)

// timeline is a page of the ledger as bars in lanes. Places are shares of its width.
type timeline struct {
	bars  []bar
	turns []tick
	// first is the seq at edges[0]. Event i lies between edges[i] and edges[i+1].
	first uint64
	edges []float64
}

type bar struct {
	// from and to are the seqs that open and close it.
	from, to           uint64
	lane               int
	tone, label, title string
	// It takes one of the strips that its lane is cut into.
	strip, strips int
}

type tick struct {
	from, to uint64
	label    string
}

func (b *bar) height() int { return (barHeight+1)/b.strips - 1 }
func (b *bar) y() int      { return laneTop + b.lane*laneHeight + b.strip*(b.height()+1) }

func (t *timeline) x(seq uint64) float64 { return t.edges[seq-t.first] }

func (t *timeline) width(from, to uint64) float64 { return t.x(to+1) - t.x(from) }

// playhead returns where an event is: at the start of what it opens, or the end of what it closes.
func (t *timeline) playhead(e *events.Record) float64 {
	if closes(e) {
		return t.x(e.Seq + 1)
	}
	return t.x(e.Seq)
}

// label returns as much of a bar's label as fits it on a laptop's screen.
func (t *timeline) label(b bar) string {
	const charactersAcross = 180
	room := int(t.width(b.from, b.to)*charactersAcross) - 2
	if b.strips > 1 || room < min(6, len(b.label)) {
		return ""
	}
	return render.Line(b.label, room)
}

func (s *story) timeline(first, last uint64) *timeline {
	t := &timeline{first: first}
	for seq := first; seq <= last; seq++ {
		e := s.event(seq)
		if start, ok := e.Payload.(*events.TurnStart); ok {
			from := seq
			if e.Cause == seq-1 && seq > first { // a turn is drawn from its message, unless that had to queue
				from--
			}
			if n := len(t.turns); n > 0 {
				t.turns[n-1].to = from - 1
			}
			t.turns = append(t.turns, tick{from, last, fmt.Sprintf("Turn %d", start.Turn)})
		}
		if b, ok := s.bar(e); ok {
			b.to = min(b.to, last)
			t.bars = append(t.bars, b)
		}
	}
	t.stack()
	t.markFailures(s, last)
	t.space(s.records[first-1 : last])
	return t
}

// bar returns the bar that an event opens, if it opens one.
func (s *story) bar(e *events.Record) (b bar, ok bool) {
	b = bar{from: e.Seq, to: e.Seq, tone: tone(e), strips: 1}
	switch p := e.Payload.(type) {
	case *events.ModelRequest:
		b.lane, b.label = laneModel, render.Line(p.Model, 64)
	case *events.ToolCall:
		b.lane, b.label = laneTools, s.toolName(e)
	case *events.CapabilityCall:
		b.lane, b.label = laneTools, render.Line(p.Plugin, 64)
	default:
		b.title, _ = gist(e)
		if next := s.event(e.Seq + 1); next != nil && next.Type() == events.TypeTurnStart {
			b.to++
		}
		b.label = b.title
		return b, b.tone == "input"
	}
	answer := s.answer(e.Seq)
	if answer == nil {
		b.to, b.title = s.last(), b.label+", not answered yet"
		return b, true
	}
	b.to, b.tone = answer.Seq, tone(answer)
	b.title = strings.TrimSpace(b.label + " " + duration(took(answer)))
	if answer.Type() == events.TypeModelError {
		b.label = "no reply"
	} else if b.lane == laneModel { // the name is nearly always the same
		b.label = duration(took(answer))
	}
	return b, true
}

// stack cuts a lane into strips where its bars overlap.
func (t *timeline) stack() {
	slices.SortStableFunc(t.bars, func(a, b bar) int { return cmp.Compare(a.lane, b.lane) })
	for i := 0; i < len(t.bars); {
		j, end := i+1, t.bars[i].to
		for ; j < len(t.bars) && t.bars[j].lane == t.bars[i].lane && t.bars[j].from <= end; j++ {
			end = max(end, t.bars[j].to)
		}
		for k := i; k < j; k++ {
			t.bars[k].strip, t.bars[k].strips = (k-i)%maxStack, min(j-i, maxStack)
		}
		i = j
	}
}

// markFailures draws each failed attempt over the bar of its request or call.
func (t *timeline) markFailures(s *story, last uint64) {
	for seq := t.first; seq <= last; seq++ {
		e := s.event(seq)
		failed, ok := e.Payload.(*events.AttemptFailed)
		if !ok || s.event(e.Cause) == nil {
			continue
		}
		mark, _ := s.bar(s.event(e.Cause)) // for its lane, should it be on an earlier page
		if i := slices.IndexFunc(t.bars, func(b bar) bool { return b.from == e.Cause }); i >= 0 {
			mark, t.bars[i].label = t.bars[i], "" // the mark would cover it
		}
		mark.from, mark.to, mark.tone, mark.label = seq, seq, tone(e), "failed"
		mark.title = fmt.Sprintf("Attempt %d failed: %s", failed.Attempt, render.Line(failed.Error.Message, 160))
		t.bars = append(t.bars, mark)
	}
}

// space gives each event a sliver, and shares the rest by the time that models and tools took.
// A wait for a person would dwarf all else, so it gets none.
func (t *timeline) space(records []events.Record) {
	const longestInSlivers = 8
	longest := 20 * time.Millisecond // what is quicker than this is not worth the room
	for i := range records {
		longest = max(longest, took(&records[i]))
	}
	t.edges = make([]float64, len(records)+1)
	for i := range records {
		t.edges[i+1] = t.edges[i] + 1 + longestInSlivers*float64(max(took(&records[i]), 0))/float64(longest)
	}
	for i := range t.edges {
		t.edges[i] /= t.edges[len(records)]
	}
}
