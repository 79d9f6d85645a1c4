package console

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/protocol"
)

func TestAChartHasEveryDayOfItsSpan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // so that midnight cannot pass
		day := func(ago, calls int) protocol.UsageRow {
			date := time.Now().AddDate(0, 0, -ago).Format(time.DateOnly)
			return protocol.UsageRow{Group: map[protocol.Dimension]string{protocol.ByDay: date}, ModelCalls: calls, ToolCalls: 1}
		}
		v := &usageView{days: protocol.UsageReport{Rows: []protocol.UsageRow{day(8, 4), day(1, 290)}}}
		c := v.chart(callSeries)
		var sums []float64
		for _, col := range c.columns {
			sums = append(sums, col.sum(len(callSeries)))
		}
		if !slices.Equal(sums, []float64{5, 0, 0, 0, 0, 0, 0, 291, 0}) || c.top != 400 {
			t.Errorf("the columns are %v, under %v", sums, c.top)
		}
		v.failedOn = api.FailureDays{time.Now().AddDate(0, 0, -1).Format(time.DateOnly): {protocol.FailedTurn: 2, protocol.FailedTool: 3}}
		if c := v.chart(failureSeries); !slices.Equal(c.columns[7].values, []float64{2, 3}) || c.top != 6 {
			t.Errorf("the failures are %v, under %v", c.columns, c.top)
		}
		if top := v.chart(costSeries).top; top != 0 {
			t.Errorf("a chart of nothing reaches %v", top)
		}
	})
}
