package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Usage writes a table of usage, with a total if there is more than one group.
func Usage(w io.Writer, report *protocol.UsageReport) error {
	var header []string
	for _, d := range report.By {
		header = append(header, cmp.Or(d.Label(), strings.ToUpper(string(d))))
	}
	rows := [][]string{append(header, "SESSIONS", "TURNS", "MODEL CALLS", "TOOL CALLS", "TOKENS IN", "OUT", "CACHED", "COST")}
	add := func(group []string, tally *protocol.Tally) {
		rows = append(rows, append(append(group, counts(tally)...), cmp.Or(strings.TrimPrefix(cost(tally.Cost), "cost "), "-")))
	}
	for _, row := range report.Rows {
		var group []string
		for _, d := range report.By {
			group = append(group, cmp.Or(row.Group[d], "-"))
		}
		add(group, &row.Tally)
	}
	if len(report.Rows) > 1 {
		add(append([]string{"Total"}, make([]string, len(report.By)-1)...), &report.Total)
	}
	return Table(w, rows)
}

// Failures writes a table of clusters. The cause comes last, since it is the widest.
func Failures(w io.Writer, clusters []protocol.Cluster) error {
	rows := [][]string{{"COUNT", "SESSIONS", "LAST", "EXAMPLE", "WHAT", "CAUSE"}}
	for i := range clusters {
		c := &clusters[i]
		rows = append(rows, []string{
			number(c.Count), number(c.Sessions), c.LastAt.Local().Format("2006-01-02 15:04"),
			fmt.Sprintf("%s #%d", c.Examples[0].SessionID, c.Examples[0].Seq), string(c.Kind) + " " + c.Tool, c.Pattern,
		})
	}
	return Table(w, rows)
}

// TailLine writes an event among those of other sessions. It takes one line, unless full is set.
func TailLine(w io.Writer, e *events.Event, full bool) error {
	text := strings.TrimSpace(describe(e, full))
	if full {
		text = strings.ReplaceAll(Inert(text), "\n", "\n    ")
	} else {
		text = Line(text, 300)
	}
	_, err := fmt.Fprintf(w, "%s  %s %4d  %s %s\n", e.Time.Local().Format("15:04:05.000"), Inert(e.SessionID), e.Seq, eventType(terminal.ColourOf(w), e), text)
	return err
}
