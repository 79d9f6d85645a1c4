//go:build unix

package e2e

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

// conversation is a recording, and how far it has been played.
type conversation struct {
	id       string
	messages []harness.Message
	verbatim []jsontext.Value

	mu sync.Mutex
	// next is the message that the provider or a tool must give next.
	next int
	sent [][]byte
}

// airline plays the model and the tools of the recorded conversations.
type airline struct {
	t   *testing.T
	all []*conversation
	// playing maps an opening message to its conversation. Those that open alike take turns.
	playing   sync.Map
	toolCalls atomic.Int64
}

func loadAirline(t *testing.T) *airline {
	data, err := os.ReadFile(testenv.Shared(t, "data/airline/conversations.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	a := &airline{t: t}
	for line := range bytes.Lines(data) {
		var recording struct {
			ID       string            `json:"id"`
			Messages []harness.Message `json:"messages"`
		}
		if err := json.Unmarshal(line, &recording); err != nil {
			t.Fatal(err)
		}
		a.all = append(a.all, &conversation{id: recording.ID, messages: recording.Messages, verbatim: verbatimMessages(line)})
	}
	return a
}

// verbatimMessages keeps what decoding would lose, such as null as against "".
func verbatimMessages(body []byte) []jsontext.Value {
	var parsed struct {
		Messages []jsontext.Value `json:"messages"`
	}
	_ = json.Unmarshal(body, &parsed)
	return parsed.Messages
}

func sameJSON(a, b jsontext.Value) bool {
	a, b = a.Clone(), b.Clone()
	return a.Canonicalize() == nil && b.Canonicalize() == nil && bytes.Equal(a, b)
}

func (a *airline) model(r *harness.Request) harness.Reply {
	found, _ := a.playing.Load(r.Messages[1].Content)
	c := found.(*conversation)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent = append(c.sent, r.Body)
	c.next++ // past the user message or tool result
	if !slices.EqualFunc(verbatimMessages(r.Body), c.verbatim[:c.next], sameJSON) {
		a.t.Errorf("%s: the request is not the first %d recorded messages", c.id, c.next)
	}
	if c.next == len(c.messages) {
		return harness.Reply{Text: "The recording ends here."}
	}
	c.next++
	return harness.Reply{Text: c.messages[c.next-1].Content, Calls: c.messages[c.next-1].ToolCalls}
}

// tool knows the conversation by the trace that its messages were sent in.
func (a *airline) tool(name string) harness.Entry {
	tool := harness.NewTool(a.t, name, func(call harness.Arrival) harness.Answer {
		a.toolCalls.Add(1)
		trace, _ := strconv.Atoi(strings.Split(call.Header.Get("traceparent"), "-")[1])
		c := a.all[trace-1]
		c.mu.Lock()
		defer c.mu.Unlock()
		if want := c.messages[c.next-1].ToolCalls[0].Function; name != want.Name || !sameJSON(call.Body, []byte(want.Arguments)) {
			a.t.Errorf("%s: %s got %s, want %+v", c.id, name, call.Body, want)
		}
		return harness.Answer{Body: c.messages[c.next].Content}
	})
	return harness.With(tool, fmt.Sprint("idempotent: ", strings.HasPrefix(name, "get_")))
}

func (a *airline) tools() (tools []harness.Plugin) {
	seen := map[string]bool{"": true}
	for _, c := range a.all {
		for _, m := range c.messages {
			if !seen[m.Name] {
				seen[m.Name], tools = true, append(tools, a.tool(m.Name))
			}
		}
	}
	return tools
}

func (a *airline) play(api harness.API) error {
	var players errgroup.Group
	players.SetLimit(16)
	turns := map[string]*sync.Mutex{}
	for i, c := range a.all {
		opening := c.messages[1].Content
		if turns[opening] == nil {
			turns[opening] = &sync.Mutex{}
		}
		mine := turns[opening]
		players.Go(func() error {
			mine.Lock()
			defer mine.Unlock()
			c.next = 1
			a.playing.Store(opening, c)
			for _, m := range c.messages {
				if m.Role != "user" {
					continue
				}
				turn, err := api.TryAsk(a.t.Context(), c.id, m.Content, fmt.Sprintf("traceparent: 00-%032d-%016d-01", i+1, 1))
				if err != nil || turn.Status != events.Completed {
					return fmt.Errorf("%+v: %w", turn, err)
				}
			}
			return nil
		})
	}
	return players.Wait()
}

func TestAirlineConversationsRunAndReplay(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the 120 recorded conversations")
	}
	t.Parallel()
	a, site := loadAirline(t), harness.NewSite(t)
	provider := harness.NewProvider(t, a.model)
	system, _ := json.Marshal(a.all[0].messages[0].Content)
	config := harness.Config(provider, a.tools()...) + "    system: " + string(system) + "\n"
	site.Write("reel.yaml", config)
	server := site.Serve()
	if err := a.play(server.API); err != nil {
		t.Fatal(err)
	}

	// The server stays up, so a replay that leaked would find live workers.
	site.Write("all.jsonl", site.Run("export", "--all").Expect(0).Stdout)
	for _, what := range []string{"--all", "all.jsonl"} {
		var report protocol.ReplayReport
		site.Run("replay", what, "--json").Expect(0).Decode(&report)
		equal(t, "identical sessions of "+what, report.Identical, 120)
		contains(t, site.Run("verify", what).Expect(0).Stdout, "120 verified")
	}
	a.checkBacktests(site)
	imported := harness.NewSite(t)
	imported.Write("reel.yaml", config)
	imported.Run("import", testenv.Shared(t, "data/airline/conversations.jsonl")).Expect(0)
	a.checkBacktests(imported)
	equal(t, "model calls, replays included", provider.Count(), 1698+120)
	equal(t, "tool calls, replays included", a.toolCalls.Load(), 810)

	c := a.all[0]
	requests := slices.DeleteFunc(server.Events(c.id), func(r events.Record) bool { return r.Type() != events.TypeModelRequest })
	server.Stop()
	equal(t, "logged requests", len(requests), len(c.sent))
	for i, request := range requests {
		args := []string{"show", c.id}
		if i%4 == 0 {
			args = []string{"show", "all.jsonl", "--session", c.id}
		}
		if shown := site.Run(append(args, "--request", fmt.Sprint(request.Seq))...).Expect(0).Stdout; shown != string(c.sent[i]) {
			t.Errorf("%v does not print the bytes that were sent at seq %d", args, request.Seq)
		}
	}
}
