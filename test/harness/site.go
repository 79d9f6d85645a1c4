package harness

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
)

// Token is the REEL_TOKEN of every site.
const Token = "token-for-the-tests"

// Site is a folder to run reel in. By default that holds its reel.yaml and its data directory.
type Site struct {
	Dir string
	// Env is the whole environment of its processes. It starts with no key and no proxy.
	Env []string

	t testing.TB
}

// NewSite returns an empty site, with these NAME=value variables.
func NewSite(t testing.TB, env ...string) *Site {
	dir := t.TempDir()
	base := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "REEL_TOKEN=" + Token, "GORACE=atexit_sleep_ms=0"}
	return &Site{Dir: dir, Env: append(base, env...), t: t}
}

// Path returns where a file of the site is.
func (s *Site) Path(name string) string { return filepath.Join(s.Dir, name) }

// Write replaces a file of the site in one step.
func (s *Site) Write(name, text string) {
	s.t.Helper()
	draft := s.Path(name + ".draft")
	must(s.t, os.WriteFile(draft, []byte(text), 0o600))
	must(s.t, os.Rename(draft, s.Path(name)))
}

// Plugin is something that has an entry under "plugins" in a config.
type Plugin interface{ Entry() Entry }

// Entry is a plugin's name, and its settings as the inside of a YAML flow mapping.
type Entry struct{ Name, Settings string }

// Entry implements Plugin.
func (e Entry) Entry() Entry { return e }

// With returns the plugin with more settings, such as "idempotent: true, timeout: 1s".
func With(p Plugin, settings string) Entry {
	e := p.Entry()
	return Entry{e.Name, e.Settings + ", " + settings}
}

// Config returns a config whose default agent has the model and the tools.
// It ends inside that agent, so "    max_steps: 3\n" can be appended.
func Config(model Plugin, tools ...Plugin) string {
	text, names := "plugins:\n", []string{}
	for _, p := range append([]Plugin{model}, tools...) {
		e := p.Entry()
		text, names = text+fmt.Sprintf("  %s: {%s}\n", e.Name, e.Settings), append(names, e.Name)
	}
	return text + fmt.Sprintf("agents:\n  default:\n    model: %s\n    tools: [%s]\n", names[0], strings.Join(names[1:], ", "))
}

// Configure writes Config as the site's reel.yaml.
func (s *Site) Configure(model Plugin, tools ...Plugin) {
	s.t.Helper()
	s.Write("reel.yaml", Config(model, tools...))
}

// Run runs reel to its end.
func (s *Site) Run(args ...string) Result {
	s.t.Helper()
	return s.Start(args...).Wait()
}

// Events exports a session.
func (s *Site) Events(session string) []events.Record {
	s.t.Helper()
	return ParseLog(s.t, []byte(s.Run("export", session).Expect(0).Stdout))
}

// Audit fails the test unless every stored session verifies and replays.
func (s *Site) Audit() {
	s.t.Helper()
	s.Run("verify", "--all").Expect(0)
	s.Run("replay", "--all").Expect(0)
}

// AwaitWorkers waits until "reel workers" lists every name. One run may miss a process that is slow to answer the roll call.
func (s *Site) AwaitWorkers(names ...string) {
	s.t.Helper()
	Eventually(s.t, fmt.Sprint("the workers include ", names), func() bool {
		alive := strings.Fields(s.Run("workers").Expect(0).Stdout)
		return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(alive, name) })
	})
}

// ParseLog reads JSON Lines of events.
func ParseLog(t testing.TB, text []byte) (records []events.Record) {
	t.Helper()
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		event, err := events.Decode(line)
		must(t, err)
		records = append(records, events.Record{Event: event, Line: line})
	}
	return records
}

// Payloads returns the payloads of one type, such as *events.ToolResult, in order.
func Payloads[P events.Payload](records []events.Record) (found []P) {
	for i := range records {
		if p, ok := records[i].Payload.(P); ok {
			found = append(found, p)
		}
	}
	return found
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
