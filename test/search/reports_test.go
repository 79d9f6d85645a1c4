package search

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/fleet"
)

func TestFiltersSeeEveryTurnThatHasEnded(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.trade()
	for filter, want := range map[protocol.Filter]string{
		{Text: "1042"}:                   "a",
		{Text: "104"}:                    "",
		{Text: "WHERE pkg-77 done"}:      "a", // a message, a result of the next turn, and a reply
		{Text: "发货"}:                     "a",
		{Text: "退款"}:                     "b",
		{Text: "1042 退款"}:                "",
		{Text: "closed"}:                 "b a",
		{Text: "closed", User: "ada"}:    "a",
		{Prefix: "b"}:                    "b",
		{Prefix: "bb"}:                   "",
		{Agent: "shop"}:                  "b a",
		{Agent: "billing", Text: "fail"}: "d c",
	} {
		sessions, err := s.List(s.Context(), filter, 0)
		must(t, err)
		var ids []string
		for _, session := range sessions {
			ids = append(ids, session.SessionID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%+v: got %q, want %q", filter, got, want)
		}
	}
}

func TestUsageIsSummedByGroup(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.trade()
	since := time.Now().UTC().Format(time.RFC3339Nano)
	s.Ask("a", "thanks")
	const header = "sessions,turns,model_calls,tool_calls,input,output,cached,cost\n"
	for query, want := range map[string]string{
		"":                      header + "4,7,7,4,70,7,0,2.1\n",
		"by=user":               "user," + header + ",2,2,0,0,0,0,0,0\n'=cmd(),1,2,3,2,30,3,0,0.9\nada,1,3,4,2,40,4,0,1.2\n",
		"by=agent&by=model":     "agent,model," + header + "billing,brain,4,4,3,2,30,3,0,0.9\nshop,brain,2,3,4,2,40,4,0,1.2\n",
		"by=label:tier&text=no": "label:tier," + header,
		"by=label:tier":         "label:tier," + header + ",3,4,3,2,30,3,0,0.9\ngold,1,3,4,2,40,4,0,1.2\n",
		"agent=shop":            header + "2,3,4,2,40,4,0,1.2\n",
		"since=" + since:        header + "1,1,1,0,10,1,0,0.3\n",
	} {
		if got := s.get("/v1/usage?format=csv&" + query); got != want {
			t.Errorf("%s: got\n%swant\n%s", query, got, want)
		}
	}
	report, err := s.Usage(s.Context(), protocol.Filter{}, []protocol.Dimension{protocol.ByDay, protocol.ByAgent})
	must(t, err)
	records := s.Records("a")
	from, to := records[0].Time.Local().Format(time.DateOnly), records[len(records)-1].Time.Local().Format(time.DateOnly) // midnight may fall between
	if day := report.Rows[0].Group[protocol.ByDay]; day != from && day != to || report.Total.Sessions != 4 {
		t.Errorf("got %+v", report)
	}
}

func TestADayFollowsTheZonesChangesOfOffset(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Skip("this machine has no time zones")
	}
	now := time.Date(2027, 1, 2, 0, 0, 0, 0, berlin)
	zone := api.ZoneOf(now)
	for at := now.AddDate(-1, 0, 0); at.Before(now); at = at.Add(30 * time.Minute) {
		if got := zone.Day(at.UTC()); got != at.Format(time.DateOnly) {
			t.Fatalf("%v is on %s", at, got)
		}
	}
}

func TestAChildIsCountedOnceAndForItsParentsUser(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	child, tool := s.Agent, fleet.Idempotent("expert")
	child.Name, tool.Agent = "expert", true
	s.Agent.Tools, s.Agent.Team, s.Agent.MaxDepth = []events.Tool{tool}, []*events.Agent{&child}, 1
	s.say("p", client.Message{Content: "call expert", User: "ada", Labels: map[string]string{"tier": "gold"}})
	want := "ada,gold,expert,1,1,1,0,10,1,0,0.3\nada,gold,shop,1,1,2,1,20,2,0,0.6\n"
	if _, got, _ := strings.Cut(s.get("/v1/usage?format=csv&by=user,label:tier,agent"), "\n"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAForkIsCountedFromWhereItParts(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.say("p", client.Message{Content: "call refund", Labels: map[string]string{"tier": "gold"}})
	s.Agent.Model.Price = &events.Price{Input: 100_000}
	for _, kind := range []events.Type{events.TypeToolCall, events.TypeToolResult} { // after either, one response is new
		fork := client.Fork{Parent: "p", At: s.Find("p", kind)[0].Seq}
		_, err := s.Await(s.Context(), string(kind), func() (api.Outcome, error) { return s.Fork(s.Context(), string(kind), fork) })
		must(t, err)
	}
	if _, got, _ := strings.Cut(s.get("/v1/usage?format=csv"), "\n"); got != "3,1,4,1,40,4,0,2.6\n" {
		t.Errorf("got %s", got)
	}
	if got := s.get("/v1/failures"); !strings.Contains(got, `"count":1,`) {
		t.Errorf("got %s", got)
	}
}

func TestFailuresClusterByCause(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.trade()
	for filter, want := range map[protocol.Filter][]string{
		{}:                 {"3 in 2 [b a] tool refund: order # is closed", "2 in 2 [d c] turn : model brain failed (invalid_request): fail with #"},
		{Agent: "shop"}:    {"1 in 1 [a] tool refund: order # is closed"},
		{Tool: "lookup"}:   nil,
		{Status: "failed"}: {"2 in 2 [d c] turn : model brain failed (invalid_request): fail with #"},
	} {
		clusters, err := s.Failures(s.Context(), filter, 0)
		must(t, err)
		var got []string
		for _, c := range clusters {
			var ids []string
			for _, example := range c.Examples {
				if ids = append(ids, example.SessionID); !strings.Contains(string(s.Records(example.SessionID)[example.Seq-1].Line), example.Error) {
					t.Errorf("%+v is not in the log", example)
				}
			}
			got = append(got, fmt.Sprintf("%d in %d %v %s %s: %s", c.Count, c.Sessions, ids, c.Kind, c.Tool, c.Pattern))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v: got %q, want %q", filter, got, want)
		}
	}
}

func TestAReportOfSeveralPagesAddsUp(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	for i := range 110 { // a page ends at 100 causes
		s.Ask(fmt.Sprint("s", i), "fail "+strings.Repeat("x", 1+i%105))
	}
	clusters, days, err := s.FailuresByDay(s.Context(), protocol.Filter{})
	must(t, err)
	for _, c := range clusters {
		for _, example := range c.Examples {
			days.Add(example.At.Local().Format(time.DateOnly), c.Kind, -1)
		}
	}
	for day, kinds := range days {
		if kinds[protocol.FailedTurn] != 0 || len(kinds) != 1 {
			t.Errorf("the count of %s is off by %v", day, kinds)
		}
	}
	if len(clusters) != 105 || clusters[4].Count != 2 || clusters[4].Sessions != 2 || len(clusters[4].Examples) != 2 || clusters[5].Count != 1 {
		t.Errorf("got %d clusters, which start with %+v", len(clusters), clusters[:6])
	}
}

func TestDeletingTheDirectoryChangesNoAnswer(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	answers := func() (all []string) {
		for _, path := range []string{
			"sessions?format=csv", "sessions?text=发货+1042", "sessions?agent=billing&tool=refund", "sessions?status=failed&since=1h",
			"usage", "usage?format=csv&by=user,agent,model,day,label:tier", "failures", "failures?text=closed&format=csv",
		} {
			all = append(all, s.get("/v1/"+path))
		}
		return all
	}
	for i := range 4 { // each round of answers ends a batch, where a rebuild takes all in one
		s.trade()
		s.Agent.Model.Price = &events.Price{Input: 0.1 * float64(i), Output: 1.0 / 3}
		answers()
	}
	want := answers()
	for _, mishap := range []func(string) error{func(string) error { return nil }, os.RemoveAll} {
		s.recorder.Stop()
		must(t, mishap(s.dir))
		s.recorder = s.Process().Recorder(s.dir)
		for i, got := range answers() {
			if len(got) < 100 || got != want[i] {
				t.Errorf("got  %s\nwant %s", got, want[i])
			}
		}
	}
}

func TestReportsNeedARoleAndRefuseBadQueries(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	for _, c := range []struct {
		token, path string
		status      int
		says        string
	}{
		{"client", "usage", http.StatusForbidden, "operator"},
		{"client", "failures", http.StatusForbidden, "operator"},
		{"client", "tail", http.StatusForbidden, "operator"},
		{"operator", "usage", http.StatusOK, `"rows":[]`},
		{"operator", "failures", http.StatusOK, `{"failures":[]}`},
		{"operator", "usage?by=colour", http.StatusBadRequest, "label:NAME"},
		{"operator", "usage?by=label:", http.StatusBadRequest, "label:NAME"},
		{"operator", "sessions?text=!", http.StatusBadRequest, "no word"},
		{"operator", "sessions?text=" + strings.Repeat("a", 1001), http.StatusBadRequest, "1000 bytes"},
		{"operator", "tail?text=!", http.StatusBadRequest, "no word"},
		{"operator", "tail?type=tool", http.StatusBadRequest, "tool_call"},
		{"operator", "tail?after=x", http.StatusBadRequest, "resume"},
	} {
		if status, body := s.try(c.token, "/v1/"+c.path); status != c.status || !strings.Contains(body, c.says) {
			t.Errorf("%.40s as %s: got %d %s", c.path, c.token, status, body)
		}
	}
}
