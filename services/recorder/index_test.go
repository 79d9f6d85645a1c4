package recorder

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func found(t *testing.T, query string, texts ...string) bool {
	t.Helper()
	s, err := parseSearch(query)
	if err != nil {
		t.Fatal(err)
	}
	var words []byte
	for _, text := range texts {
		words = appendText(words, text)
	}
	return s.foundIn(slices.Values([][]byte{words}))
}

func TestWhatASearchFinds(t *testing.T) {
	for _, c := range []struct {
		text         string
		hits, misses []string
	}{
		{"Refund order #1042, please.", []string{"REFUND", "1042 refund", "#1042", "please!"}, []string{"104", "042", "fund", "refund 1043"}},
		{`{"id":"ORD-77","user":"mia_li_3668"}`, []string{"ord-77", "77", "mia_li_3668", "mia"}, []string{"ord-3668", "mia_li_366"}},
		{"我要申请退款，订单1042。", []string{"退款", "申请退款", "退", "1042", "订单1042", "订单 申请"}, []string{"退货", "款退", "款订", "订单104"}},
		{"コーヒーを注文したい", []string{"コーヒー", "注文", "ｺｰﾋｰ"}, []string{"コヒ"}},
		{"ฉันต้องการคืนเงิน 환불을 원해요", []string{"คืนเงิน", "환불"}, []string{"เงินคืน"}},
		{"Straße CAFE\u0301 ОПЛАТА １０４２ 👍", []string{"STRASSE", "café", "оплата", "1042", "👍"}, []string{"cafe", "плата", "👎"}},
		{`{"note":"first\nsecond \u9000\u6b3e \ud83d\ude00 cut`, []string{"second", "退款", "😀"}, []string{"third"}},
		{`C:\new\table \u12 \`, []string{`c:\new\table`, "new", "u12"}, []string{"old"}},
	} {
		for _, query := range slices.Concat(c.hits, c.misses) {
			if got := found(t, query, c.text); got != slices.Contains(c.hits, query) {
				t.Errorf("%q in %q: got %v", query, c.text, got)
			}
		}
	}
	if !found(t, "ord 77", "ord", "77") || found(t, "ord-77", "ord", "77") || found(t, "退款", "退", "款") {
		t.Error("terms may be in different texts, but no term may span two")
	}
	if _, err := parseSearch(" ?! "); !protocol.Is(err, protocol.CodeInvalid) {
		t.Errorf("a search for no word: got %v", err)
	}
}

func FuzzATextIsFoundByItsOwnWords(f *testing.F) {
	for _, seed := range []string{"order #1042", `\u9000\n\`, "订单1042 é\u0301 คืน", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseSearch(text); err == nil && text != "" && !found(t, text, "before", text, "after") {
			t.Errorf("%q is not found in %q", text, appendText(nil, text))
		}
	})
}

func TestACauseLeavesOutIdsAndNumbers(t *testing.T) {
	for text, want := range map[string]string{
		"order #1042 not found":                            "order # not found",
		"no reservation ZFA04Y for mia_li_3668":            "no reservation # for #",
		"paid 1,250.00 at 2027-01-31T10:00:00Z.":           "paid # at #.",
		"request 123e4567-e89b-12d3-a456-426614174000 bad": "request # bad",
		"ann@example.com is\n  unknown":                    "# is unknown",
		"HTTP 503 from /orders/17":                         "HTTP 503 from /orders/#",
		"订单1042不存在":                                        "订单#不存在",
		`missing property "amount"`:                        `missing property "amount"`,
		strings.Repeat("x", 500):                           strings.Repeat("x", maxCause),
	} {
		if got := pattern(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func priced(agent, model string, input float64) *events.Agent {
	return &events.Agent{Name: agent, Model: events.Binding{Plugin: model, Price: &events.Price{Input: input}}}
}

// million is a response whose cost is its model's price.
var million = &events.ModelResponse{Usage: events.Usage{Input: 1e6}}

// folded adds events from seq 1 on. A number is the cause of the event after it.
func folded(items ...any) *row {
	row, e := &row{}, events.Event{Time: time.Now()}
	for _, item := range items {
		if cause, ok := item.(int); ok {
			e.Cause = uint64(cause)
			continue
		}
		e.Seq, e.Payload = e.Seq+1, item.(events.Payload)
		row.add(&e)
		e.Cause = 0
	}
	return row
}

func TestAChargeGoesToItsAgentAndModelAtThePriceOfItsTurn(t *testing.T) {
	lead := priced("desk", "small", 1)
	lead.Models, lead.Team = []events.Binding{{Plugin: "judge", Price: &events.Price{Input: 2}}}, []*events.Agent{priced("billing", "big", 4)}
	row := folded(
		lead, &events.UserMessage{}, priced("desk", "small", 8), &events.UserMessage{},
		2, &events.TurnStart{Agent: "desk"}, &events.ModelRequest{Model: "judge", Question: &events.Question{}}, million,
		&events.ModelRequest{Model: "small"}, million, &events.Step{Agent: "billing"}, &events.ModelRequest{Model: "big"}, million, &events.TurnEnd{Cost: 99},
		4, &events.TurnStart{Agent: "desk"}, &events.ModelRequest{Model: "small"}, million, &events.TurnEnd{},
	)
	type line struct {
		agent, model string
		turns        int
		cost         float64
	}
	var got []line
	for _, c := range row.charges {
		got = append(got, line{c.Agent, c.Model.Plugin, c.Turns, c.Cost})
	}
	if want := []line{{"desk", "judge", 0, 2}, {"desk", "small", 1, 1}, {"billing", "big", 0, 4}, {"desk", "small", 1, 8}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if s := row.Summary; s.Cost != 15 || !slices.Equal(s.Agents, []string{"desk", "billing"}) {
		t.Errorf("got %+v", s)
	}
}

func TestAForkIsNotChargedForWhatItCopied(t *testing.T) {
	row := folded(
		priced("desk", "small", 1), &events.UserMessage{Content: "copied"}, 2, &events.TurnStart{Agent: "desk"},
		&events.ModelRequest{Model: "small"}, million, &events.ToolCall{Name: "lookup"}, 6, &events.ToolResult{IsError: true},
		&events.Fork{SessionID: "parent", Agent: priced("desk", "small", 2)},
		&events.ModelRequest{Model: "small"}, million, &events.TurnEnd{Status: events.Failed},
	)
	var total protocol.Tally
	for _, c := range row.charges {
		if c.concerns(&protocol.Filter{}, row.Fork) {
			total.Add(c.tally())
		}
	}
	if want := (protocol.Tally{ModelCalls: 1, Usage: million.Usage, Cost: 2}); total != want || row.Summary.Cost != 2 || row.Summary.Usage != want.Usage {
		t.Errorf("got %+v and %+v, want %+v", total, row.Summary, want)
	}
	if own := slices.DeleteFunc(row.failures, func(f failure) bool { return !f.concerns(&protocol.Filter{}, row.Fork) }); len(own) != 1 || own[0].Kind != protocol.FailedTurn {
		t.Errorf("its failures are %+v", own)
	}
}
