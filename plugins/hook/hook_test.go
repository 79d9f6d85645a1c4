// Package hook_test consults each built-in hook directly. test/agents runs them in a kernel.
package hook_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/plugins"
)

func build(name, settings string) (plugin.Plugin, error) {
	all := plugins.BuiltIn()
	factory := all[slices.IndexFunc(all, func(f plugin.Factory) bool { return f.Manifest.Name == name })]
	return factory.New(plugin.Env{Name: name, Secret: func(string) string { return "" }}, []byte(settings))
}

func newHook(t *testing.T, name, settings string) plugin.Hook {
	t.Helper()
	instance, err := build(name, settings)
	if err != nil {
		t.Fatal(err)
	}
	return instance.(plugin.Hook)
}

func advise(t *testing.T, name, settings string, turn *plugin.Turn) events.Advice {
	t.Helper()
	advice, err := newHook(t, name, settings).Advise(t.Context(), turn)
	if err != nil {
		t.Fatal(err)
	}
	return advice
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func expectError(t *testing.T, name, settings string, turn *plugin.Turn, part string) {
	t.Helper()
	if _, err := newHook(t, name, settings).Advise(t.Context(), turn); err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("want an error with %q, got %v", part, err)
	}
}

// conversation returns a turn that answers the last of the user's messages.
func conversation(parts ...[]events.Message) *plugin.Turn {
	turn := &plugin.Turn{Messages: slices.Concat(parts...)}
	for _, m := range turn.Messages {
		if turn.Bytes += m.Size(); m.Role == events.RoleUser {
			turn.Message = m.Content
		}
	}
	return turn
}

func user(text string) []events.Message {
	return []events.Message{{Role: events.RoleUser, Content: text}}
}

func reply(text string) []events.Message {
	return []events.Message{{Role: events.RoleAssistant, Content: text}}
}

// step calls the tool "get" once for each result.
func step(arguments string, results ...string) []events.Message {
	messages := reply("")
	for _, result := range results {
		messages[0].Calls = append(messages[0].Calls, events.Call{Name: "get", Arguments: arguments})
		messages = append(messages, events.Message{Role: events.RoleTool, Tool: "get", Content: result})
	}
	return messages
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, c := range []struct{ name, settings, key string }{
		{"policy", `{"rules":[{"action":"allow"},{"when":"args.amount >","action":"ask"}]}`, "rules[1].when"},
		{"policy", `{"rules":[{"when":"arg.amount > 1","action":"ask"}]}`, "rules[0].when"},
		{"policy", `{"rules":[{"when":"tool","action":"ask"}]}`, "rules[0].when"},
		{"policy", `{"rules":[{"when":"tool.matches('(')","action":"ask"}]}`, "rules[0].when"},
		{"policy", `{"rules":[{"action":"block"}]}`, "rules[0].action"},
		{"policy", `{"rules":[{"action":"deny","expires":"1h"}]}`, "rules[0].expires"},
		{"policy", `{"rules":[{"action":"rewrite"}]}`, "rules[0].set"},
		{"policy", `{"rules":[{"action":"rewrite","set":{"to":"ann"}}]}`, "rules[0].set.to"},
		{"policy", `{"rules":[{"action":"deny","tools":["a["]}]}`, "rules[0].tools[0]"},
		{"stop", `{"rules":[{"when":"args.amount > 1"}]}`, "rules[0].when"},
		{"stop", `{"rules":[{"when":"spent.step > 1"}]}`, "rules[0].when"},
		{"stop", `{"rules":[{"when":"true","status":"done"}]}`, "rules[0].status"},
		{"prompt", `{}`, "sections"},
		{"select-rule", `{"rules":[{"tools":["a"],"when":"1"}]}`, "rules[0].when"},
		{"fallback", `{"models":[]}`, "models"},
		{"mask", `{"patterns":{"id":"("}}`, "patterns.id"},
		{"mask", `{"kinds":["phones"]}`, "kinds[0]"},
		{"summarize", `{"on_failure":"retry"}`, "on_failure"},
		{"loop-guard", `{"repeats":1}`, "repeats"},
		{"json-reply", `{"schema":{"type":"thing"}}`, "schema"},
	} {
		_, err := build(c.name, c.settings)
		if fault, ok := errors.AsType[*plugin.SettingError](err); !ok || fault.Key != c.key {
			t.Errorf("%s %s: want an error about %s, got %v", c.name, c.settings, c.key, err)
		}
	}
}
