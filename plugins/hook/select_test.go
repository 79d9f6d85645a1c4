package hook_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

func withTools(message string) *plugin.Turn {
	turn := conversation(user(message))
	turn.Tools = []events.ToolSpec{{Name: "help"}, {Name: "refund_order"}, {Name: "lookupOrder"}, {Name: "forecast", Description: "查询天气"}}
	return turn
}

func TestSelectKeyword(t *testing.T) {
	const settings = `{"limit":1,"always":["help"],"keywords":{"refund_order":["money back"]}}`
	for message, want := range map[string][]string{
		"I want my money": {"help", "refund_order"}, "Lookup my orders": {"help", "lookupOrder"}, "明天的天气": {"help", "forecast"}, "Yes, go on": nil,
	} {
		expect(t, message, advise(t, "select-keyword", settings, withTools(message)).Tools, want)
	}
	expect(t, "few tools", advise(t, "select-keyword", "", withTools("refund")).Tools, nil)
}

func TestSelectRule(t *testing.T) {
	const settings = `{"rules":[{"tools":["*rder"],"when":"user == 'ann'"},{"tools":["lookup*"],"when":"message.contains('where')"}]}`
	expect(t, "no rule holds", advise(t, "select-rule", settings, withTools("hi")).Tools, []string{"help", "forecast"})
	expect(t, "one holds", advise(t, "select-rule", settings, withTools("where?")).Tools, []string{"help", "lookupOrder", "forecast"})
}

func TestSelectModel(t *testing.T) {
	turn := withTools("hi")
	expect(t, "it lists the tools", strings.Contains(advise(t, "select-model", `{"limit":2}`, turn).Ask.System, "- forecast: 查询天气"), true)
	for answer, want := range map[plugin.Answer][]string{
		{Text: "`forecast`, made_up, help, refund_order."}: {"help", "forecast"}, {Text: "NONE"}: {}, {Text: "Hmm."}: nil, {Text: "help", Error: "cut off"}: nil,
	} {
		turn.Answer = &answer
		expect(t, answer.Text, advise(t, "select-model", `{"limit":2}`, turn).Tools, want)
	}
}

func TestSelectVector(t *testing.T) {
	// The second answer is enough only if the tools' vectors were kept.
	answers := make(chan string, 2)
	answers <- `{"data":[{"embedding":[0,1]},{"embedding":[1,0]},{"embedding":[0,1]}]}`
	answers <- `{"data":[{"embedding":[1,0]}]}`
	close(answers)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, <-answers) }))
	defer server.Close()
	hook := newHook(t, "select-vector", fmt.Sprintf(`{"limit":1,"base_url":%q,"model":"m"}`, server.URL))
	turn := withTools("hi")
	turn.Tools = turn.Tools[:2]
	for _, want := range [][]string{{"refund_order"}, {"help"}, nil} {
		advice, err := hook.Advise(t.Context(), turn)
		expect(t, "the error", err, nil)
		expect(t, advice.Reason, advice.Tools, want)
	}
}
