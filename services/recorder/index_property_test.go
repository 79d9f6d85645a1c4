package recorder

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

var epoch = time.Date(2027, 3, 1, 22, 0, 0, 0, time.UTC)

// crowd records random turns of interleaved sessions, across several segments and runs. It returns their ids, the latest first.
func crowd(t *testing.T, random *rand.Rand) (r *Recorder, ids []string) {
	ok := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	r = &Recorder{ctx: t.Context(), store: newStore(t)}
	pick := func(prefix string, n int) string { return fmt.Sprint(prefix, random.IntN(n)) }
	var commit uint64
	for batch := range 100 {
		rows := map[string]*row{}
		for range 30 {
			commit += uint64(1 + random.IntN(500))
			id := pick("s", 5+3*batch)
			if rows[id] == nil {
				var err error
				rows[id], err = loadRow(r.store, id)
				ok(err)
			}
			var turn []events.Payload
			if rows[id] == nil {
				rows[id], ids = &row{Summary: protocol.Summary{SessionID: id}, First: commit}, append(ids, id)
				labels := map[string]string{"team": pick("t", 3), pick("k", 3): pick("v", 2)}
				turn = append(turn, &events.SessionStart{User: pick("u", 20), Labels: labels}, priced("a0", "m0", 0.37))
			}
			if random.IntN(40) == 0 {
				turn = append(turn, &events.Fork{SessionID: "s0"})
			}
			text := fmt.Sprintf("order ORD-%d %s 申请%c%c", random.IntN(2000), pick("w", 30), '一'+random.IntN(20), '一'+random.IntN(20))
			turn = append(turn, &events.UserMessage{Content: text}, &events.TurnStart{Agent: pick("a", 2)}, &events.ModelRequest{Model: pick("m", 2)},
				&events.ModelResponse{Model: pick("p", 2), Usage: events.Usage{Input: random.Int64N(5000)}},
				&events.ToolCall{Name: pick("t", 30)}, &events.ToolResult{IsError: random.IntN(50) == 0})
			row := rows[id]
			for _, payload := range turn {
				row.add(&events.Event{Seq: row.Summary.Events + 1, Cause: row.Summary.Events, Time: epoch.Add(time.Duration(commit) * 20 * time.Millisecond), Payload: payload})
			}
			row.Last, row.Summary.Status = commit, []events.Status{events.Running, events.Completed, events.Completed, events.Waiting}[random.IntN(4)]
		}
		ok(r.store.write(rows, commit))
	}
	r.checkpoint.Store(commit)
	if slices.Reverse(ids); r.store.mark.Tail.After == 0 || commit < 2*runLength {
		t.Fatalf("too few commits to fill a segment and a run: %+v", r.store.mark)
	}
	return r, ids
}

func randomFilter(random *rand.Rand) (f protocol.Filter) {
	for range random.IntN(3) {
		switch n := random.IntN(1000); random.IntN(12) {
		case 0:
			f.User = fmt.Sprint("u", n%20)
		case 1:
			f.Agent = fmt.Sprint("a", n%3)
		case 2:
			f.Model = fmt.Sprint("mp"[n%2:][:1], n/2%2)
		case 3:
			f.Tool = fmt.Sprint("t", n%30)
		case 4:
			f.Status = events.Waiting
		case 5:
			f.Text = strings.TrimSpace(fmt.Sprint(f.Text, " ord-", n))
		case 6:
			f.Text = fmt.Sprintf("w%d %c%c", n%30, '一'+n%20, '一'+n/50)
		case 7:
			f.ForkOf = "s0"
		case 8:
			f.Since = epoch.Add(time.Duration(n%20) * quarter)
		case 9:
			f.Prefix = fmt.Sprint("s", n%40)
		default:
			f.Since = epoch.Add(time.Duration(n) * 17 * time.Second)
		}
	}
	return f
}

// sumCharges answers a request for named sessions from their charges, and never from cells.
func (r *Recorder) sumCharges(request api.UsageRequest) (api.Usage, error) {
	report := &report{request: &request, rows: api.UsageRows{}}
	_, err := r.answer(&request.ListRequest, func(p *page) {
		p.scan(func(row *row) bool {
			report.add(&row.Summary, 1, p.entries[charge](partCharges, row))
			return false
		})
	})
	return api.Usage{Rows: slices.Collect(maps.Values(report.rows)), Total: report.total}, err
}

// A request that names its sessions reads each one's own row and pieces, with no index or rollup.
func TestIndexesAndRollupsAnswerAsReadingEverySessionDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r, ids := crowd(t, random)
	groupings := [][]protocol.Dimension{
		nil, {"day"}, {"user"}, {"model", "agent"}, {"user", "model"}, {"day", "model"}, {"user", "day"},
		{"label:team"}, {"label:k0", "label:team", "day"}, {"label:k1", "user"},
	}
	answers := func(request api.ListRequest, by []protocol.Dimension) (listed []string, rows api.UsageRows, total protocol.Tally, clusters api.Clusters) {
		rows, clusters = api.UsageRows{}, api.Clusters{}
		pages := func(ask func() (string, error)) {
			for more := true; more; more = request.After != "" {
				var err error
				if request.After, err = ask(); err != nil {
					t.Fatal(err)
				}
			}
		}
		pages(func() (string, error) {
			list, err := r.list(request)
			for _, s := range list.Sessions {
				listed = append(listed, s.SessionID)
			}
			return list.Next, err
		})
		pages(func() (string, error) {
			sum := r.usage
			if request.Only != nil {
				sum = r.sumCharges
			}
			usage, err := sum(api.UsageRequest{ListRequest: request, By: by, Zone: api.Zone{{Seconds: 45 * 60}}})
			for _, row := range usage.Rows {
				rows.Add(row)
			}
			total.Add(usage.Total)
			return usage.Next, err
		})
		pages(func() (string, error) {
			failures, err := r.failures(api.FailuresRequest{ListRequest: request})
			for _, cluster := range failures.Clusters {
				clusters.Add(cluster)
			}
			return failures.Next, err
		})
		return listed, rows, total, clusters
	}
	found, filters := 0, 100
	if testing.Short() {
		filters = len(groupings)
	}
	for i := range filters {
		request, by := api.ListRequest{Filter: randomFilter(random), Through: r.Checkpoint(), Limit: 25}, groupings[i%len(groupings)]
		listed, rows, total, clusters := answers(request, by)
		request.Only = ids
		wantListed, wantRows, wantTotal, wantClusters := answers(request, by)
		if !slices.Equal(listed, wantListed) || !maps.EqualFunc(rows, wantRows, func(a, b protocol.UsageRow) bool { return a.Tally == b.Tally }) ||
			total != wantTotal || !reflect.DeepEqual(clusters, wantClusters) {
			t.Fatalf("%+v by %v:\ngot  %v %v %v %v\nwant %v %v %v %v", request.Filter, by, listed, rows, total, clusters, wantListed, wantRows, wantTotal, wantClusters)
		}
		found += min(len(listed), 1)
	}
	if found < filters/2 {
		t.Errorf("only %d filters found anything", found)
	}
}

func TestAnUnreadableRowIsAnErrorThatNoClientWaitsOut(t *testing.T) {
	r := &Recorder{ctx: t.Context(), store: newStore(t)}
	r.checkpoint.Store(1)
	err := r.store.Set(key(kindRow, 1), []byte("{"), pebble.NoSync)
	if err == nil {
		_, err = r.list(api.ListRequest{Through: 1})
	}
	if !protocol.Is(err, protocol.CodeCorrupt) {
		t.Errorf("got %v", err)
	}
}
