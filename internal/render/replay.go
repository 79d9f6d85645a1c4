package render

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/pkg/protocol"
)

// Replays writes the report of a replay, or those of a backtest's candidates and then a table of them side by side.
func Replays(w io.Writer, reports []*protocol.ReplayReport) (err error) {
	for _, report := range reports {
		if report.Candidate == "" {
			for _, d := range report.Diverged {
				fmt.Fprintf(w, "session %s diverges at seq %d (%s): %s\n", d.SessionID, d.Seq, d.Kind, Inert(d.Reason))
				if d.Recorded != "" {
					fmt.Fprintf(w, "  recorded: %s\n  decided:  %s\n", Paint(w, terminal.Red, Inert(d.Recorded)), Paint(w, terminal.Green, Inert(d.Decided)))
				}
			}
		} else {
			backtest(w, report)
		}
		_, err = fmt.Fprintf(w, "%s: %d identical, %d diverged\n%s", Count(report.Sessions, "session"), report.Identical, len(report.Diverged), when(len(reports) > 1, "\n"))
	}
	if len(reports) == 1 {
		return err
	}
	rows := [][]string{{"CANDIDATE", "IDENTICAL", "DECISION", "UNDETERMINED", "INPUT"}}
	for _, report := range reports {
		counts := map[protocol.DivergenceKind]int{}
		for _, d := range report.Diverged {
			counts[d.Kind]++
		}
		rows = append(rows, []string{
			report.Candidate, strconv.Itoa(report.Identical),
			strconv.Itoa(counts[protocol.DivergedDecision]), strconv.Itoa(counts[protocol.DivergedUndetermined]), strconv.Itoa(counts[protocol.DivergedInput]),
		})
	}
	return Table(w, rows)
}

// backtest shows each cause once, with the diff of its first session.
func backtest(w io.Writer, report *protocol.ReplayReport) {
	const named = 5
	fmt.Fprintf(w, "Against %s\n\n", Inert(report.Candidate))
	for _, group := range report.Groups() {
		first := group[0]
		fmt.Fprintf(w, "%s: %s (%s)\n", Count(len(group), "session"), Line(cmp.Or(first.Cause, first.Reason), 300), first.Kind)
		if first.Recorded != "" {
			fmt.Fprintf(w, "  %s\n  %s\n", Paint(w, terminal.Red, "- "+Line(first.Recorded, 600)), Paint(w, terminal.Green, "+ "+Line(first.Decided, 600)))
		}
		var places []string
		for _, d := range group[:min(len(group), named)] {
			places = append(places, fmt.Sprintf("%s:%d", d.SessionID, d.Seq))
		}
		fmt.Fprintf(w, "  at %s%s\n\n", strings.Join(places, ", "), when(len(group) > named, fmt.Sprintf(" and %d more", len(group)-named)))
	}
	if live := report.Live; live != nil {
		fmt.Fprintf(w, "Asked %s again%s: %d with other tool calls, and replies %.0f%% alike\n",
			Count(live.Steps, "step"), when(live.Capped, ", up to the spending cap"), live.ChangedCalls, 100*live.Similarity)
		row := func(name string, t protocol.LiveTotals) []string {
			return []string{name, fmt.Sprint(t.Usage.Input), fmt.Sprint(t.Usage.Output), fmt.Sprintf("%.4f", t.Cost), fmt.Sprintf("%.2fs", t.Seconds/float64(max(t.Calls, 1)))}
		}
		_ = Table(w, [][]string{{"", "TOKENS IN", "TOKENS OUT", "COST", "MEAN LATENCY"}, row("recorded", live.Recorded), row("candidate", live.Candidate)})
		fmt.Fprintln(w)
	}
}
