package provider

import (
	"io"
	"net/http"
	"testing"

	"github.com/reel/reel/pkg/events"
)

// list writes each message's text into an array.
type list struct{ Codec }

func (list) Open(w *Writer, _ string, _ []events.ToolSpec) { w.Raw(`"m":[`) }
func (list) Message(w *Writer, m *events.Message)          { w.Element(m.Content) }
func (list) Tail() string                                  { return "]}" }

func TestABodyThatIsStillBeingSentSurvivesTheNextRequest(t *testing.T) {
	d := Adapter{Codec: func(Params) Codec { return list{} }}.newDraft(Params{Head: []byte("{}")}, &events.Context{})
	messages := []events.Message{{Content: "a"}, {Content: "b"}}
	first, _ := d.extend(messages[:1])
	unsent := first.attach(t.Context(), &http.Request{})
	second, _ := d.extend(messages)
	if sent, _ := io.ReadAll(unsent.Body); string(sent) != `{"m":["a"]}` || string(second.data) != `{"m":["a","b"]}` {
		t.Errorf("got %s and %s", sent, second.data)
	}
}
