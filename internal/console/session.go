package console

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/internal/session"
	imported "github.com/reel/reel/internal/transcript"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// tabs lists the inspector's tabs. The first is the default.
var tabs = []struct{ name, label string }{
	{"", "Event"}, {"context", "Context"}, {"changes", "Changes"}, {"request", "Request"}, {"json", "JSON"}, {"fork", "Fork"},
}

// contextRows is how many messages of a context are shown at once.
const contextRows = 100

// sessionView is a session, rewound to one event.
type sessionView struct {
	*story
	console *Console
	// pinned is the seq in the URL. With none, the view follows the session as it grows.
	pinned   uint64
	selected *events.Record
	tab      string
	// skip is how many of a context's latest messages are passed over.
	skip    int
	query   string
	matches []uint64
}

func (c *Console) session(w http.ResponseWriter, r *http.Request) error {
	if c.unchanged(r) {
		return nothingNew(w)
	}
	v, err := c.view(r)
	if err != nil {
		return err
	}
	if v.erased() {
		return showErased(w, r, v.story)
	}
	if byHTMX(r) && !r.Form.Has("seen") {
		w.Header().Set("HX-Replace-Url", v.link(v.selected.Seq, v.tab))
	}
	return show(w, r, sessionPage(v), nil)
}

// showErased shows a tombstone, and has a page that still shows the session load again.
func showErased(w http.ResponseWriter, r *http.Request, s *story) error {
	w.Header().Set("HX-Refresh", "true")
	return show(w, r, erasedPage(s), nil)
}

func (c *Console) view(r *http.Request) (*sessionView, error) {
	at, badAt := numeric(r, "at")
	after, badAfter := numeric(r, "after")
	skip, badSkip := numeric(r, "skip")
	s, err := c.load(r.Context(), r.PathValue("id"))
	if err = cmp.Or(badAt, badAfter, badSkip, err); err != nil {
		return nil, err
	}
	v := &sessionView{story: s, console: c, pinned: at, tab: r.FormValue("tab"), skip: int(skip), query: r.FormValue("find")}
	if s.erased() {
		v.selected = &s.records[0]
		return v, nil
	}
	if v.matches = s.find(v.query); at == 0 && len(v.matches) > 0 {
		next, _ := slices.BinarySearch(v.matches, after+1)
		v.pinned = v.matches[next%len(v.matches)]
	}
	v.pinned = cmp.Or(v.pinned, after)
	switch reply, _ := s.latest[*events.ModelResponse](s.last()); {
	case v.pinned > s.last():
		return nil, protocol.Errorf(protocol.CodeNotFound, "session %s has events 1 to %d, and no event %d", s.id, s.last(), v.pinned)
	case v.pinned > 0:
		v.selected = s.event(v.pinned)
	case reply != nil && s.turn.Status == events.Completed:
		v.selected = reply
	default:
		v.selected = s.event(s.last())
	}
	return v, nil
}

// link returns the URL of this view at another event or tab.
func (v *sessionView) link(seq uint64, tab string, more ...string) string {
	return link("sessions/"+v.id, append(more, "at", decimal(seq), "tab", tab, "find", v.query)...)
}

func (v *sessionView) pollLink() string {
	return v.link(v.pinned, v.tab, "seen", version(v.records), "skip", decimal(v.skip))
}

func (v *sessionView) dataLink(part string) string {
	return link("sessions/"+v.id+"/data/"+part, "at", decimal(v.selected.Seq))
}

// traceLink returns the page in Jaeger of the selected event's turn, or "".
func (v *sessionView) traceLink() string {
	trace := v.selected.TraceID
	if v.console.Jaeger == "" || trace == "" {
		return ""
	}
	if message, _ := v.latest[*events.UserMessage](v.selected.Seq); message != nil && message.Actor == imported.Actor {
		return "" // the turn never ran here
	}
	return strings.TrimSuffix(v.console.Jaeger, "/") + "/trace/" + url.PathEscape(trace)
}

// neighbour returns the seq of the next model request in a direction, or the selected seq if there is none.
func (v *sessionView) neighbour(direction int) uint64 {
	for seq := int(v.selected.Seq) + direction; seq >= 1 && seq <= len(v.records); seq += direction {
		if v.records[seq-1].Type() == events.TypeModelRequest {
			return uint64(seq)
		}
	}
	return v.selected.Seq
}

// pair returns the request or call that the selected event is or closes, and what closed it. Either may be nil.
func (v *sessionView) pair() (opened, closed *events.Record) {
	switch v.selected.Payload.(type) {
	case *events.ModelRequest, *events.ToolCall, *events.CapabilityCall:
		return v.selected, v.answer(v.selected.Seq)
	}
	if closes(v.selected) {
		return v.event(v.selected.Cause), v.selected
	}
	return nil, nil
}

// requestBody returns what was sent for a request. That has the model's settings, which are not for clients.
func (v *sessionView) requestBody(ctx context.Context, seq uint64) ([]byte, error) {
	if err := visitor(ctx).Permits(access.Overseers); err != nil {
		return nil, err
	}
	body, err := v.console.RequestBody(v.records, seq)
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeNotFound, "%v", err)
	}
	return body, nil
}

func (c *Console) export(w http.ResponseWriter, r *http.Request) error {
	id := r.PathValue("id")
	records, err := c.read(r.Context(), id)
	if err != nil {
		return err
	}
	attach(w, id+".jsonl", "application/x-ndjson")
	for i := range records {
		_, _ = fmt.Fprintf(w, "%s\n", records[i].Line)
	}
	return nil
}

// download sends the whole of an event, a context or a request's body.
func (c *Console) download(w http.ResponseWriter, r *http.Request) error {
	v, err := c.view(r)
	if err != nil {
		return err
	}
	if v.erased() {
		return session.WasErased(v.id)
	}
	part, seq, data := r.PathValue("part"), v.selected.Seq, v.selected.Line
	switch now, _ := v.rewind(seq); {
	case part == "event":
	case part == "context" && now != nil:
		seq = now.seq
		data, err = json.Marshal(&now.Context, jsontext.WithIndent("  "))
	case part == "request" && now != nil:
		seq = now.seq
		data, err = v.requestBody(r.Context(), seq)
	default:
		err = protocol.Errorf(protocol.CodeNotFound, "there is no %.40s at event %d", part, seq)
	}
	if err == nil {
		attach(w, fmt.Sprintf("%s-%d-%s.json", v.id, seq, part), "application/json")
		_, _ = w.Write(data)
	}
	return err
}
