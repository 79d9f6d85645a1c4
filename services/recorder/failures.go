package recorder

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// The characters that are kept of an error and of its cause. The gap lets long ids shrink without moving the cause's end.
const maxError, maxCause = 600, 200

// failure is a turn that failed, or a tool call whose result was an error.
type failure struct {
	origin
	Kind  protocol.Failed `json:"k"`
	Tool  string          `json:"n,omitzero"`
	Error string          `json:"e"`
	// Pattern is kept, since to work it out costs a query more than all else.
	Pattern string `json:"p"`
}

func (row *row) noteFailure(e *events.Event) {
	note := func(kind protocol.Failed, tool, text string) {
		row.Failed, text = true, fmt.Sprintf("%.*s", maxError, text)
		row.failures = append(row.failures, failure{row.Turn.origin(e), kind, tool, text, pattern(text)})
	}
	switch p := e.Payload.(type) {
	case *events.ToolResult:
		if p.IsError && !p.Recorded { // a fork's answer from the record failed in its parent
			note(protocol.FailedTool, row.Turn.Calls[e.Cause], p.Content)
		}
	case *events.TurnEnd:
		if p.Status == events.Failed {
			note(protocol.FailedTurn, "", p.Error)
		}
	}
}

// concerns also leaves out the calls of other tools than the filter's.
func (f failure) concerns(filter *protocol.Filter, fork uint64) bool {
	return f.origin.concerns(filter, fork) && (filter.Tool == "" || f.Kind == protocol.FailedTurn || f.Tool == filter.Tool)
}

func (r *Recorder) failures(request api.FailuresRequest) (reply api.Failures, err error) {
	clusters, days := api.Clusters{}, api.FailureDays{}
	count := func(f failure) {
		if len(request.Zone) > 0 {
			days.Add(request.Zone.Day(f.At), f.Kind, 1)
		}
	}
	reply.Next, err = r.answer(&request.ListRequest, func(p *page) {
		p.scan(func(row *row) (full bool) {
			for _, c := range p.clustersOf(row, count) {
				clusters.Add(*c)
			}
			return len(clusters) >= pageClusters
		}, facetFailure)
	})
	reply.Clusters, reply.Days = slices.Collect(maps.Values(clusters)), days
	return reply, err
}

// clustersOf groups one session's failures, and passes each to count.
func (rd *reader) clustersOf(row *row, count func(failure)) map[protocol.Cause]*protocol.Cluster {
	own := map[protocol.Cause]*protocol.Cluster{}
	for f := range rd.entries[failure](partFailures, row) {
		count(f)
		cause := protocol.Cause{Kind: f.Kind, Tool: f.Tool, Pattern: f.Pattern}
		if own[cause] == nil {
			own[cause] = &protocol.Cluster{Cause: cause, Sessions: 1, FirstAt: f.At}
		}
		c := own[cause]
		c.Count, c.LastAt = c.Count+1, f.At
		c.Examples = []protocol.Example{{SessionID: row.Summary.SessionID, Seq: f.Seq, At: f.At, Error: f.Error}}
	}
	return own
}

var (
	// token matches an HTTP status with the word before it, or else a word with whatever is joined on to it.
	token      = regexp.MustCompile(httpStatus + `\b|#?[[:alnum:]]+(?:[-_.,:@+]+[[:alnum:]]+)*`)
	onlyStatus = regexp.MustCompile(`^` + httpStatus + `$`)
)

const httpStatus = `(?i:http|status|answered):? [1-5]\d\d`

// pattern returns an error with "#" for each number, e-mail address and word with a digit in it.
// An HTTP status stays, because a 404 and a 503 have different causes.
func pattern(text string) string {
	text = token.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), func(word string) string {
		if !strings.ContainsAny(word, "0123456789@") || onlyStatus.MatchString(word) {
			return word
		}
		return "#"
	})
	return fmt.Sprintf("%.*s", maxCause, text)
}
