package mcp

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

const shopTools = "t_die t_docs_echo t_env t_grow t_large"

func TestStdio(t *testing.T) {
	t.Setenv("SOME_API_KEY", "secret")
	f := configure(t, self(t, "shop")).start()
	if got := names(f.Tools()); got != shopTools {
		t.Errorf("tools: %s", got)
	}
	if got := f.call("t_docs_echo", `{"n":12345678901234567890}`).Content; got != `{"n":12345678901234567890} 00-ab s:7` {
		t.Errorf("echo: %s", got)
	}
	if got := f.call("t_env", `{}`).Content; strings.Contains(got, "SOME_API_KEY") || !strings.Contains(got, "MCP_TEST_SERVER") {
		t.Errorf("environment: %s", got)
	}
	if got := len(f.call("t_large", `{}`).Content); got != events.MaxValue {
		t.Errorf("the largest result came as %d bytes", got)
	}
	if got := f.call("t_gone", `{}`); !got.IsError {
		t.Errorf("unknown tool: %+v", got)
	}
	f.awaitLog("shop is open")
	f.awaitLog("Welcome to the shop!")
	f.awaitNewTool()
}

func TestServerThatDies(t *testing.T) {
	t.Parallel()
	f := configure(t, self(t, "shop")).start()
	if got := f.fail("t_die"); got.NotRun || !got.Retryable || !strings.Contains(got.Message, "exit status 3") || !strings.Contains(got.Message, "out of memory") {
		t.Errorf("call in flight: %#v", got)
	}
	f.call("t_docs_echo", `{}`)

	broken := filepath.Join(f.dir, "broken")
	if err := os.WriteFile(broken, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	f.fail("t_die")
	if got := f.fail("t_docs_echo"); !got.NotRun || !got.Retryable || !strings.Contains(got.Message, "the database is gone") {
		t.Errorf("call while down: %#v", got)
	}
	if got := names(f.Tools()); got != shopTools {
		t.Errorf("tools while down: %s", got)
	}
	os.Remove(broken)
	f.eventually("the restart", func() bool {
		_, failure := f.try(t.Context(), "t_docs_echo", `{}`)
		return failure == nil
	})
}

func TestLifecycleCanBeRepeated(t *testing.T) {
	t.Parallel()
	f := configure(t, self(t, "shop"))
	for range 2 {
		if got := f.fail("t_env"); !got.NotRun {
			t.Errorf("call while stopped: %#v", got)
		}
		f.start().start().call("t_env", `{}`)
		if err := f.Stop(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestStartSaysWhyItFailed(t *testing.T) {
	t.Parallel()
	for want, s := range map[string]settings{"cannot start ./nothing": {Command: []string{"./nothing"}}, "did not answer": self(t, "mute")} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		if err := configure(t, s).Start(ctx); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		cancel()
	}
}

func TestOldServers(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"refuses", "exits", "ignores"} {
		t.Run(kind+" the probe", func(t *testing.T) {
			f := configure(t, self(t, kind))
			f.dialer.probe = 200 * time.Millisecond
			if got := names(f.start().Tools()); got != "t_say" {
				t.Errorf("tools: %s", got)
			}
		})
	}
}

func TestNewServerSlowerThanTheProbe(t *testing.T) {
	t.Parallel()
	f := configure(t, self(t, "slow and new"))
	f.dialer.probe = time.Millisecond
	f.start().call("t_env", `{}`)
}

func TestServerThatStopsReading(t *testing.T) {
	t.Parallel()
	f := configure(t, self(t, "deaf")).start()
	f.call("t_say", `{"result":{}}`)
	// The first call fills the pipe, and the second never gets its turn.
	for _, arguments := range []string{`{"a":"` + strings.Repeat("x", 1<<17) + `"}`, `{}`} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		_, got := f.try(ctx, "t_say", arguments)
		cancel()
		if got == nil || got.Kind != events.KindTimeout || got.NotRun != (arguments == `{}`) {
			t.Errorf("%.10s: got %#v", arguments, got)
		}
	}
}

func TestResults(t *testing.T) {
	t.Parallel()
	f := configure(t, self(t, "refuses")).start()
	for result, want := range map[string]plugin.ToolResult{
		`{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`:                             {Content: "a\nb"},
		`{"content":[{"type":"text","text":"1 item"}],"structuredContent":[12345678901234567890,"<"]}`:    {Content: "1 item\n[12345678901234567890,\"<\"]"},
		`{"content":[{"type":"text","text":"{\"b\": 1, \"a\": 2}"}],"structuredContent":{"a":2,"b":1}}`:   {Content: `{"b": 1, "a": 2}`},
		`{"content":[{"type":"text","text":"hi"}],"structuredContent":{"result":"hi"}}`:                   {Content: "hi"},
		`{"content":[{"type":"image","mimeType":"image/png","data":"AAAA"}]}`:                             {Content: "[image: image/png, 3 bytes, not shown]"},
		`{"content":[{"type":"image","mimeType":"image/jpg","data":"R0lGODlh"}]}`:                         {Content: "[image: image/gif, 6 bytes]", Images: []events.Image{{MediaType: "image/gif", Data: []byte("GIF89a")}}},
		`{"content":[{"type":"audio","mimeType":"audio/wav","data":"AA=="}]}`:                             {Content: "[audio: audio/wav, 1 bytes, not shown]"},
		`{"content":[{"type":"resource","resource":{"uri":"a:b","text":"hi"}}]}`:                          {Content: "[resource a:b]\nhi"},
		`{"content":[{"type":"resource","resource":{"uri":"a:b","blob":"AAAA"}}]}`:                        {Content: "[resource a:b: unknown type, 3 bytes, not shown]"},
		`{"content":[{"type":"resource_link","uri":"a:b","name":"notes","description":"Meeting notes"}]}`: {Content: "[link to notes: a:b] Meeting notes"},
		`{"content":[{"type":"text","text":"no"}],"isError":true}`:                                        {Content: "no", IsError: true},
		`{"content":[{"type":"text","text":""}]}`:                                                         {Content: "[the tool succeeded and returned no content]"},
		`{"isError":true}`: {Content: "[the tool failed and gave no reason]", IsError: true},
	} {
		if got := f.call("t_say", `{"result":`+result+`}`); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", result, got)
		}
	}
	for answer, want := range map[string]string{
		`{"error":{"code":-32602,"message":"bad id"}}`:                  "MCP error -32602: bad id",
		`{"result":{"content":[{"type":"hologram"}]}}`:                  "hologram",
		`{"result":{"resultType":"input_required","requestState":"1"}}`: "asked for input",
	} {
		if got := f.call("t_say", answer); !got.IsError || !strings.Contains(got.Content, want) {
			t.Errorf("%s: got %+v", answer, got)
		}
	}
}
