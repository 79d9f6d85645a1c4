package render

import (
	"encoding/csv"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reel/reel/pkg/protocol"
)

// Sheet is the rows of a CSV file, the header first.
type Sheet = iter.Seq[[]string]

// CSV writes a sheet. A cell that a spreadsheet would run as a formula gets an apostrophe in front.
func CSV(w io.Writer, sheet Sheet) error {
	out := csv.NewWriter(w)
	for row := range sheet {
		for i, cell := range row {
			row[i] = Inert(cell)
			if strings.IndexAny(strings.TrimSpace(row[i]), "=+-@＝＋－＠") == 0 {
				row[i] = "'" + row[i]
			}
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func sheetOf[T any](header []string, items []T, cells func(*T) []string) Sheet {
	return func(yield func([]string) bool) {
		for i, more := 0, yield(slices.Clone(header)); more && i < len(items); i++ {
			more = yield(cells(&items[i]))
		}
	}
}

// SessionsCSV has a row for each session, and a column for each label that any has.
func SessionsCSV(sessions []protocol.Summary) Sheet {
	named := map[string]string{}
	for i := range sessions {
		maps.Copy(named, sessions[i].Labels)
	}
	labels := slices.Sorted(maps.Keys(named))
	header := strings.Fields("session_id status agent user title parent fork_of started_at updated_at turns events input output cached cost agents models tools unknown damage")
	for _, name := range labels {
		header = append(header, "label:"+name)
	}
	return sheetOf(header, sessions, func(s *protocol.Summary) []string {
		row := []string{
			s.SessionID, string(s.Status), s.Agent, s.User, s.Title, s.Parent, s.ForkOf, instant(s.StartedAt), instant(s.UpdatedAt), number(s.Turns), number(s.Events),
			number(s.Usage.Input), number(s.Usage.Output), number(s.Usage.Cached), decimal(s.Cost),
			strings.Join(s.Agents, " "), strings.Join(s.Models, " "), strings.Join(s.Tools, " "), number(len(s.Unknown)), s.Damage,
		}
		for _, name := range labels {
			row = append(row, s.Labels[name])
		}
		return row
	})
}

// UsageCSV has a row for each group and none for the total, so that a column can be summed.
func UsageCSV(report *protocol.UsageReport) Sheet {
	var header []string
	for _, d := range report.By {
		header = append(header, string(d))
	}
	header = append(header, "sessions", "turns", "model_calls", "tool_calls", "input", "output", "cached", "cost")
	return sheetOf(header, report.Rows, func(r *protocol.UsageRow) (row []string) {
		for _, d := range report.By {
			row = append(row, r.Group[d])
		}
		return append(append(row, counts(&r.Tally)...), decimal(r.Cost))
	})
}

// FailuresCSV has a row for each cluster.
func FailuresCSV(clusters []protocol.Cluster) Sheet {
	header := strings.Fields("kind tool cause count sessions first_at last_at examples error")
	return sheetOf(header, clusters, func(c *protocol.Cluster) []string {
		return []string{
			string(c.Kind), c.Tool, c.Pattern, number(c.Count), number(c.Sessions), instant(c.FirstAt), instant(c.LastAt),
			strings.Join(examples(c), " "), c.Examples[0].Error,
		}
	})
}

func counts(t *protocol.Tally) []string {
	return []string{
		number(t.Sessions), number(t.Turns), number(t.ModelCalls), number(t.ToolCalls), number(t.Usage.Input), number(t.Usage.Output), number(t.Usage.Cached),
	}
}

// examples returns the ids of a cluster's example events.
func examples(c *protocol.Cluster) (ids []string) {
	for _, example := range c.Examples {
		ids = append(ids, example.SessionID+":"+number(example.Seq))
	}
	return ids
}

func number[N int | int64 | uint64](n N) string { return strconv.FormatInt(int64(n), 10) }
func decimal(n float64) string                  { return strconv.FormatFloat(n, 'f', -1, 64) }
func instant(t time.Time) string                { return t.UTC().Format(time.RFC3339) }
