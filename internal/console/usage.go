package console

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/protocol"
)

// The most days in a chart, groups in the table and causes of failure.
const chartDays, usageRows, failureRows = 90, 20, 12

type usageView struct {
	filters      filters
	choices      choices
	by           protocol.Dimension
	days, groups protocol.UsageReport
	failures     []protocol.Cluster
	failedOn     api.FailureDays
	since        time.Time
}

func (c *Console) usage(w http.ResponseWriter, r *http.Request) error {
	if !r.Form.Has("since") {
		r.Form.Set("since", "30d")
	}
	v := &usageView{filters: filters(r.Form), choices: c.choices(), by: protocol.ByAgent}
	filter, badFilter := client.ParseFilter(v.filters.get)
	by, err := protocol.ParseDimensions(r.Form["by"])
	if err = cmp.Or(badFilter, err); err != nil {
		return err
	}
	if v.since = filter.Since; len(by) > 0 {
		v.by = by[0]
	}
	asking, ctx := errgroup.WithContext(r.Context())
	asking.Go(func() (err error) {
		v.days, err = c.Client.Usage(ctx, filter, []protocol.Dimension{protocol.ByDay})
		return err
	})
	asking.Go(func() (err error) {
		v.groups, err = c.Client.Usage(ctx, filter, []protocol.Dimension{v.by})
		return err
	})
	asking.Go(func() (err error) {
		v.failures, v.failedOn, err = c.Client.FailuresByDay(ctx, filter)
		return err
	})
	if err := asking.Wait(); err != nil {
		return err
	}
	slices.SortStableFunc(v.groups.Rows, func(a, b protocol.UsageRow) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Usage.Input, a.Usage.Input), cmp.Compare(b.Turns, a.Turns))
	})
	return show(w, r, usagePage(v), nil)
}

func (v *usageView) failed() (count int) {
	for _, cluster := range v.failures {
		count += cluster.Count
	}
	return count
}

// daily is what the charts know of one day.
type daily struct {
	protocol.Tally
	failed map[protocol.Failed]int
}

// series is one quantity of a chart.
type series struct {
	name, tone string
	value      func(daily) float64
}

var (
	tokenSeries = []series{
		{"Input", "input", func(t daily) float64 { return float64(t.Usage.Input - t.Usage.Cached) }},
		{"Cached", "plain", func(t daily) float64 { return float64(t.Usage.Cached) }},
		{"Output", "model", func(t daily) float64 { return float64(t.Usage.Output) }},
	}
	callSeries = []series{
		{"Model", "model", func(t daily) float64 { return float64(t.ModelCalls) }},
		{"Tool", "tool", func(t daily) float64 { return float64(t.ToolCalls) }},
	}
	failureSeries = []series{
		{"Turn", "bad", func(t daily) float64 { return float64(t.failed[protocol.FailedTurn]) }},
		{"Tool", "warn", func(t daily) float64 { return float64(t.failed[protocol.FailedTool]) }},
	}
	costSeries = []series{{"Cost", "good", func(t daily) float64 { return t.Cost }}}
)

// chart is a stacked column for each day.
type chart struct {
	series  []series
	columns []column
	// top is the value at the top of the axis, or 0 if there is nothing to draw.
	top float64
}

type column struct {
	day    time.Time
	values []float64
}

func (c *column) sum(n int) (total float64) {
	for _, value := range c.values[:n] {
		total += value
	}
	return total
}

func (c *chart) title(col *column) string {
	parts := []string{col.day.Format("Mon 2 Jan")}
	for i, s := range c.series {
		parts = append(parts, s.name+" "+compact(col.values[i]))
	}
	return strings.Join(parts, " · ")
}

// chart covers the filter's span, or else the days with usage, and at least a week.
func (v *usageView) chart(all []series) *chart {
	tallies := map[string]protocol.Tally{}
	now := time.Now()
	first := cmp.Or(v.since, now).Local().Format(time.DateOnly)
	for _, row := range v.days.Rows {
		if tallies[row.Group[protocol.ByDay]] = row.Tally; v.since.IsZero() {
			first = min(first, row.Group[protocol.ByDay])
		}
	}
	c := &chart{series: all}
	for day := now; len(c.columns) < chartDays && (len(c.columns) < 7 || day.Format(time.DateOnly) >= first); day = day.AddDate(0, 0, -1) {
		col, date := column{day: day}, day.Format(time.DateOnly)
		for _, s := range all {
			col.values = append(col.values, s.value(daily{tallies[date], v.failedOn[date]}))
		}
		c.columns, c.top = append(c.columns, col), max(c.top, col.sum(len(all)))
	}
	slices.Reverse(c.columns)
	if c.top > 0 { // up to a round number that has a round half
		step := 2 * math.Pow(10, math.Floor(math.Log10(c.top/2)))
		c.top = math.Ceil(c.top/step) * step
	}
	return c
}
