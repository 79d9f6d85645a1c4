// Package strategy_test consults each built-in strategy directly. test/agents runs them in a kernel.
package strategy_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/plugins/strategy/planexecute"
	"github.com/reel/reel/plugins/strategy/reflect"
	"github.com/reel/reel/plugins/strategy/route"
)

// drive runs a turn whose model always replies and whose questions all get one answer. It returns the steps, each as a line.
func drive(t *testing.T, factory plugin.Factory, settings string, answer plugin.Answer) string {
	t.Helper()
	instance, err := factory.New(plugin.Env{}, []byte(settings))
	if err != nil {
		t.Fatal(err)
	}
	turn := &plugin.Turn{Agent: "front", Message: "hi", Messages: []events.Message{{Role: events.RoleUser, Content: "hi"}}}
	var story []string
	for range 20 {
		step, err := instance.(plugin.Strategy).Next(t.Context(), turn)
		if err != nil {
			return err.Error()
		}
		_, task, _ := strings.Cut(step.Note, "what came of it:")
		story = append(story, strings.TrimSpace(string(step.Action)+" "+step.Agent+step.Model)+task)
		if step.Memo != "" {
			turn.Memo = step.Memo
		}
		switch step.Action {
		case plugin.AskAside:
			turn.Answer = &answer
		case plugin.AskModel:
			turn.Answer, turn.Response = nil, &events.ModelResponse{Text: "hello", Finish: events.FinishStop}
		default:
			return strings.Join(story, ", ")
		}
	}
	return "no end"
}

func TestSteps(t *testing.T) {
	const (
		plain     = "ask_aside, ask_model, end_turn"
		described = `{"routes":[{"when":"user == 'bob'","agent":"vip"},{"description":"Bills.","agent":"billing"},{"model":"cheap"}]}`
	)
	down := plugin.Answer{Text: "1. A\n2. B", Error: "cut off"}
	for _, c := range []struct {
		factory  plugin.Factory
		settings string
		answer   plugin.Answer
		want     string
	}{
		{planexecute.Factory(), "", plugin.Answer{Text: "Plan:\r\n1) A\r\n\r\n**Step 2:** B\r\n"}, "ask_aside, ask_model A, ask_model B, ask_model, end_turn"},
		{planexecute.Factory(), `{"max_steps":2}`, plugin.Answer{Text: "1. A\n2. B\n3. C"}, "ask_aside, ask_model A, ask_model B Then: C, ask_model, end_turn"},
		{planexecute.Factory(), "", plugin.Answer{Text: "1. Greet."}, plain},
		{planexecute.Factory(), "", down, plain},

		{reflect.Factory(), "", plugin.Answer{Text: "**Approved.**"}, "ask_model, ask_aside, end_turn"},
		{reflect.Factory(), "", plugin.Answer{Text: "Not approved."}, "ask_model, ask_aside, ask_model, ask_aside, ask_model, end_turn"},
		{reflect.Factory(), "", down, "ask_model, ask_aside, end_turn"},

		{route.Factory(), described, plugin.Answer{Text: "1."}, "ask_aside, hand_over billing"},
		{route.Factory(), described, plugin.Answer{Text: "7"}, "ask_aside, ask_model cheap, end_turn"},
		{route.Factory(), described, down, "ask_aside, ask_model cheap, end_turn"},
		{route.Factory(), `{"routes":[{"when":"message == 'hi'","model":"a"},{"when":"true","model":"b"}]}`, down, "ask_model a, end_turn"},
		{route.Factory(), `{"routes":[{"when":"false","agent":"a"}]}`, down, "ask_model, end_turn"},
		{route.Factory(), `{"routes":[{"agent":"front"}]}`, down, "ask_model, end_turn"},
		{route.Factory(), `{"routes":[{"when":"labels.a == ''","agent":"a"}]}`, down, "routes[0]: `labels.a == ''` reads \"a\", which is missing"},
	} {
		if got := drive(t, c.factory, c.settings, c.answer); got != c.want {
			t.Errorf("%s %s with %+v:\n got %s\nwant %s", c.factory.Manifest.Name, c.settings, c.answer, got, c.want)
		}
	}
}

func TestBadRoutesAreNamed(t *testing.T) {
	for settings, key := range map[string]string{
		`{"routes":[{"when":"true"}]}`:                           "routes[0]",
		`{"routes":[{"model":"a"},{"when":"true","model":"b"}]}`: "routes[0]",
		`{"routes":[{"when":"mesage == ''","model":"a"}]}`:       "routes[0].when",
	} {
		_, err := route.Factory().New(plugin.Env{}, []byte(settings))
		if fault, ok := errors.AsType[*plugin.SettingError](err); !ok || fault.Key != key {
			t.Errorf("%s: want an error about %s, got %v", settings, key, err)
		}
	}
}
