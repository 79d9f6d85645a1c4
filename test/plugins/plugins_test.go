// Package plugins tests what plugins can rely on, through a reel that has test plugins compiled in.
package plugins

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reel/reel/internal/channel"
	"github.com/reel/reel/pkg/cli"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	builtin "github.com/reel/reel/plugins"
	"github.com/reel/reel/test/harness"
)

const asReel = "REEL_TEST_AS_REEL"

// TestMain lets the test binary be that reel.
func TestMain(m *testing.M) {
	if os.Getenv(asReel) != "" {
		os.Exit(cli.Main(append(builtin.BuiltIn(), factories()...)...))
	}
	self, err := os.Executable()
	if err = errors.Join(err, os.Setenv("REEL_TEST_BINARY", self)); err != nil {
		panic(err)
	}
	harness.Main(m)
}

func newSite(t *testing.T, env ...string) *harness.Site {
	t.Parallel()
	return harness.NewSite(t, append(env, asReel+"=1")...)
}

func factories() []plugin.Factory {
	manifest := func(name string, kind plugin.Kind, provides []string, requires ...string) plugin.Manifest {
		return plugin.Manifest{Name: name, Version: "1", Kind: kind, Provides: provides, Requires: requires}
	}
	bankManifest := manifest("bank", plugin.KindCapability, []string{"charge", "quote", "audit"})
	bankManifest.Idempotent = []string{"quote"}
	return []plugin.Factory{
		plugin.Define(manifest("puppet", plugin.KindTool, nil), newPuppet),
		plugin.Define(manifest("shop", plugin.KindTool, nil, "charge", "quote", "checkout"), newPuppet),
		plugin.Define(manifest("till", plugin.KindCapability, []string{"checkout"}, "charge"), newPuppet),
		plugin.Define(bankManifest, func(_ plugin.Env, b bank) (bank, error) { return b, nil }),
	}
}

// puppet is a tool or provider that does what its arguments say.
type puppet struct {
	puppetSettings
	env   plugin.Env
	tried sync.Map
}

type puppetSettings struct {
	Label string `json:"label,omitzero"`
	// Needs is a file without which it does not start.
	Needs string `json:"needs,omitzero"`
	// Stuck makes its start last until the process stops.
	Stuck bool `json:"stuck,omitzero"`
}

// orders is a puppet's arguments, in the order in which it follows them.
type orders struct {
	Emit string `json:"emit"`
	// Call names capabilities, each of which is given With.
	Call []string       `json:"call"`
	With jsontext.Value `json:"with"`
	// Then is "panic", "hang", "fail", "fail once" or "list".
	Then string `json:"then"`
}

func newPuppet(env plugin.Env, settings puppetSettings) (*puppet, error) {
	return &puppet{puppetSettings: settings, env: env}, nil
}

func (p *puppet) Start(ctx context.Context) (err error) {
	if p.Stuck {
		<-ctx.Done()
	}
	if p.Needs != "" {
		_, err = os.Stat(p.Needs)
	}
	return err
}

func (p *puppet) Provide(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	return p.Call(ctx, call)
}

func (p *puppet) Call(ctx context.Context, call plugin.ToolCall) (none plugin.ToolResult, err error) {
	var o orders
	if err = json.Unmarshal(call.Arguments, &o); err == nil && o.Emit != "" {
		err = p.env.Emit(ctx, o.Emit, o.With)
	}
	if err != nil {
		return plugin.ToolResult{Content: err.Error(), IsError: true}, nil
	}
	said := []string{p.env.Name + p.Label}
	for _, name := range o.Call {
		capability := p.env.Capabilities[name]
		if capability == nil {
			capability = channel.Capability(name) // the kernel must refuse what was never handed over
		}
		result, err := capability(ctx, o.With)
		if err != nil {
			return plugin.ToolResult{Content: err.Error(), IsError: true}, nil
		}
		said = append(said, result.Content)
	}
	switch _, again := p.tried.Swap(call.Key, true); {
	case o.Then == "panic":
		panic("out of cheese")
	case o.Then == "hang":
		select {}
	case o.Then == "fail", o.Then == "fail once" && !again:
		return none, &events.Failure{Kind: events.KindServer, Message: "it is broken", Retryable: true}
	case o.Then == "list":
		said = append(said, slices.Sorted(maps.Keys(p.env.Capabilities))...)
	}
	return plugin.ToolResult{Content: strings.Join(said, " ")}, nil
}

// bank provides its capabilities by posting to a mock.
type bank struct {
	URL string `json:"url"`
}

func (b bank) Provide(ctx context.Context, call plugin.ToolCall) (none plugin.ToolResult, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.URL, bytes.NewReader(call.Arguments))
	if err != nil {
		return none, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return none, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return plugin.ToolResult{Content: fmt.Sprintf("%s:%s", call.Tool, body)}, err
}

// story returns a log's events after the first tool call, without the model's, each as "type<cause" with seqs from that call.
func story(log []events.Record) string {
	first := slices.IndexFunc(log, func(r events.Record) bool { return r.Type() == events.TypeToolCall })
	number, told := map[uint64]int{log[first].Seq: 0}, []string{}
	for _, r := range log[first+1:] {
		if cause, follows := number[r.Cause]; follows && r.Type() != events.TypeModelRequest {
			told = append(told, fmt.Sprintf("%s<%d", r.Type(), cause))
			number[r.Seq] = len(told)
		}
	}
	return strings.Join(told, " ")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func expectIn(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("want %q in:\n%s", part, text)
	}
}
