package hook_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

func calling(tool, arguments string) *plugin.Turn {
	return &plugin.Turn{User: "ann", Call: &events.ToolCall{Name: tool, Arguments: arguments}}
}

func denyWhen(condition string) string {
	return fmt.Sprintf(`{"rules":[{"when":%q,"action":"deny"}]}`, condition)
}

func TestPolicyTakesTheFirstMatch(t *testing.T) {
	const rules = `{"rules":[
		{"tools":["refund_*"],"when":"args.amount > 1000","action":"deny"},
		{"tools":["refund_*"],"when":"args.amount > 100","action":"ask","reason":"Large.","expires":"1h"},
		{"tools":["refund_*"],"action":"allow"}]}`
	for amount, want := range map[int]events.Advice{
		5000: {Verdict: events.Deny, Reason: "rules[0]: args.amount > 1000"},
		500:  {Verdict: events.Ask, Reason: "Large.", Expires: events.Duration(time.Hour)},
		50:   {Verdict: events.Allow, Reason: "rules[2]: true"},
	} {
		expect(t, fmt.Sprint(amount), advise(t, "policy", rules, calling("refund_order", fmt.Sprintf(`{"amount":%d}`, amount))), want)
	}
	expect(t, "another tool", advise(t, "policy", rules, calling("lookup", `{}`)), events.Advice{})
}

func TestPolicyComparesNumbersExactly(t *testing.T) {
	for _, c := range []struct {
		n, condition string
		holds        bool
	}{
		{"100", "> 100", false}, {"100.0", "> 100", false}, {"1e2", "== 100", true}, {"100", "== 100.0", true}, {"100.01", "> 100", true},
		{"100.000000000000000001", "> 100", true}, {"99.999999999999999999", ">= 100", false}, {"100", "> 99.99", true},
		{"99.99", "== 99.99", true}, {"99.990000000000000001", "> 99.99", true}, {"1e-400", "> 0", true}, {"1e30", "> 100", true},
		{"9007199254740993", "> 9007199254740992", true}, {"9007199254740993.0", "== 9007199254740992", false},
		{"18446744073709551615", "> 9223372036854775807", true},
	} {
		advice := advise(t, "policy", denyWhen("args.n "+c.condition), calling("t", `{"n":`+c.n+`}`))
		expect(t, c.n+" "+c.condition, advice.Verdict == events.Deny, c.holds)
	}
}

func TestPolicyFailsSafe(t *testing.T) {
	large := denyWhen("args.amount > 100")
	expectError(t, "policy", large, calling("t", `{"Amount":500}`), `reads "amount", which is missing`)
	for _, amount := range []string{`"500"`, `null`, `[500]`, `1e999999999`, `1e-999999999`} {
		expectError(t, "policy", large, calling("t", `{"amount":`+amount+`}`), "wrong type, or out of range")
	}
	expectError(t, "policy", denyWhen("args.flag"), calling("t", `{"flag":"yes"}`), "neither true nor false")
	list := `{"l":[` + strings.Repeat("1,", 999) + `1]}`
	expectError(t, "policy", denyWhen("args.l.all(a, args.l.all(b, args.l.all(c, a == c)))"), calling("t", list), "cost limit")
}

func TestPolicyRewrites(t *testing.T) {
	const rules = `{"rules":[{"action":"rewrite","set":{"amount":"math.least(args.amount, 100)","by":"{'user': user, 'none': null}","keys":"args.map(k, k)"}}]}`
	for range 20 { // a map's order would differ from one run to the next
		advice := advise(t, "policy", rules, calling("t", `{"id":123456789012345678901234567890,"z":0.10,"amount":250.5}`))
		expect(t, "arguments", advice.Arguments,
			`{"amount":100,"by":{"none":null,"user":"ann"},"id":123456789012345678901234567890,"keys":["amount","id","z"],"z":0.10}`)
	}
}

func TestStop(t *testing.T) {
	const rules = `{"rules":[{"when":"results.exists(r, r.json.done)","status":"completed","reason":"Done."},{"when":"spent.cost > 1"}]}`
	expect(t, "at the start", advise(t, "stop", rules, conversation(user("go"))), events.Advice{})
	expect(t, "done", advise(t, "stop", rules, conversation(user("go"), step("{}", `{"done":true}`))), events.Advice{Stop: events.Completed, Reason: "Done."})
	costly := conversation(user("go"), step("{}", `{"done":false}`))
	costly.Spent.Cost = 1.5
	expect(t, "costly", advise(t, "stop", rules, costly), events.Advice{Stop: events.Failed, Reason: "rules[1]: spent.cost > 1"})
}
