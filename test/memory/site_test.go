// Package memory tests every memory back end on real nodes.
package memory

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/broker"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/secret"
	"github.com/reel/reel/pkg/embedding/embeddingtest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/plugins"
	"github.com/reel/reel/test/fleet"
)

func TestMain(m *testing.M) { natstest.Main(m) }

// backends holds the settings of each. URL stands for the embeddings endpoint.
var backends = map[string]string{
	"memory":      "use: memory",
	"file":        "use: file, dir: kept",
	"vector":      "use: vector, base_url: URL, model: small",
	"vector file": "use: vector, base_url: URL, model: small, dir: kept",
}

const agents = `
agents:
  tools: {model: puppet, tools: [notes]}
  hook: {model: puppet, hooks: [notes]}
  windowed: {model: puppet, tools: [notes], hooks: [notes, win]}
`

// puppet calls the tool in a message "VERB {arguments}". Otherwise it repeats a tool's result or a recall.
func puppet(_ context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	last := call.Messages[len(call.Messages)-1]
	if last.Role == events.RoleTool || strings.HasPrefix(last.Content, "Recalled") {
		return events.ModelResponse{Text: last.Content, Finish: events.FinishStop}, nil
	}
	if verb, arguments, ok := strings.Cut(last.Content, " {"); ok {
		return events.ModelResponse{Calls: []events.Call{{Name: "notes_" + verb, Arguments: "{" + arguments}}, Finish: events.FinishToolCalls}, nil
	}
	return events.ModelResponse{Text: nothing, Finish: events.FinishStop}, nil
}

const nothing = "nothing comes to mind"

// site is a fleet with a kernel and a model, and the memory-workers that a test starts.
type site struct {
	*fleet.Fleet
	t          *testing.T
	dir        string
	embeddings *embeddingtest.Server
	front      *node.Node
	extra      []plugin.Factory
	sessions   []string
}

func newSite(t *testing.T, dir string, extra ...plugin.Factory) *site {
	s := &site{t: t, dir: dir, extra: extra, embeddings: embeddingtest.Start(t, "tea drink", "lisbon porto live", "cat"), Fleet: fleet.New(t)}
	s.front = s.start(backends["memory"], "kernel", "model-worker")
	s.Resolve, s.Machine = s.front.Client.Resolve, s.front.Machine
	return s
}

// eachBackend runs a test on a site with no memory-worker yet.
func eachBackend(t *testing.T, test func(s *site, backend string)) {
	for name, backend := range backends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSite(t, t.TempDir()), backend)
		})
	}
}

func (s *site) start(backend string, services ...string) *node.Node {
	s.t.Helper()
	backend = strings.ReplaceAll(backend, "URL", fmt.Sprintf("%q", s.embeddings.URL))
	return s.run("plugins: {puppet: {use: puppet}, win: {use: window, max_messages: 4}, notes: {"+backend+"}}"+agents, services...)
}

// run starts a node on a config.
func (s *site) run(text string, services ...string) *node.Node {
	s.t.Helper()
	model := plugin.Define(plugin.Manifest{Name: "puppet", Version: "1", Kind: plugin.KindModel},
		func(plugin.Env, struct{}) (fleet.Model, error) { return puppet, nil })
	factories, err := registry.New(slices.Concat(plugins.BuiltIn(), s.extra, []plugin.Factory{model})...)
	s.must(err)
	path := filepath.Join(s.dir, "reel.yaml")
	s.must(os.WriteFile(path, []byte(text), 0o600))
	cfg, err := config.Load([]string{path}, factories)
	s.must(err)
	n, err := node.Start(s.Context(), node.Options{
		Broker:    broker.Options{URL: "nats://127.0.0.1", Auth: s.Server.Options()},
		Factories: factories, Config: cfg, Services: services, Logger: slog.New(slog.DiscardHandler), Secrets: new(secret.Set),
	})
	s.must(err)
	s.t.Cleanup(func() { n.Stop(context.Background()) })
	return n
}

// replica starts a memory-worker, and returns what stops it.
func (s *site) replica(backend string) (stop func()) {
	s.t.Helper()
	n := s.start(backend, "memory-worker")
	return func() { n.Stop(s.Context()) }
}

// in returns the reply to a message in a session.
func (s *site) in(session, user, agent, text string) string {
	s.t.Helper()
	sent, err := s.Send(s.Context(), session, client.Message{Content: text, User: user, Agent: agent})
	s.must(err)
	turn := s.Wait(session, sent.Seq)
	if turn.Status != events.Completed {
		s.t.Fatalf("%s: %+v", text, turn)
	}
	return turn.Reply
}

// ask is in, for a new session.
func (s *site) ask(user, agent, text string) string {
	s.t.Helper()
	s.sessions = append(s.sessions, fmt.Sprint("s", len(s.sessions)))
	return s.in(s.sessions[len(s.sessions)-1], user, agent, text)
}

func (s *site) save(user, key, text string) {
	s.t.Helper()
	s.expect(s.ask(user, "tools", fmt.Sprintf(`save {"key":%q,"text":%q}`, key, text)), "Saved")
}

// expect checks that a reply has each of the words, and none of those that start with "!".
func (s *site) expect(reply string, words ...string) {
	s.t.Helper()
	for _, word := range words {
		if word, unwanted := strings.CutPrefix(word, "!"); strings.Contains(reply, word) == unwanted {
			s.t.Errorf("want %q, got: %s", words, reply)
			return
		}
	}
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
