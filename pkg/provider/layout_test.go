package provider

import (
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
)

func TestArrange(t *testing.T) {
	state, text, call := Part{Kind: PartState}, Part{Kind: PartText, Size: 2}, Part{Kind: PartCall}
	for _, c := range []struct {
		layout               []Part
		content, calls, want string
	}{
		{nil, "hi", "ab", "hi a b"},
		{[]Part{state, text, call, state, text, call}, "hiho", "ab", "* hi a * ho b"},
		{[]Part{state, text, call}, "a longer text", "ab", "* a longer text a b"},
		{[]Part{text, state, text, call}, "€€", "a", "€€ * a"},
		{[]Part{state, call}, "new", "a", "* new a"},
		{[]Part{state, text, state, call}, "hi", "", "* hi"},
		{[]Part{state}, "", "", ""},
	} {
		m := events.Message{Content: c.content}
		for _, name := range c.calls {
			m.Calls = append(m.Calls, events.Call{Name: string(name)})
		}
		var got []string
		for _, part := range Arrange(c.layout, &m) {
			switch part.Kind {
			case PartState:
				got = append(got, "*")
			case PartText:
				got = append(got, part.Text)
			case PartCall:
				got = append(got, part.Call.Name)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
