package mcp

import (
	"bufio"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/reel/reel/pkg/child"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// TestMain lets the test binary act as the stdio server that MCP_TEST_SERVER names.
func TestMain(m *testing.M) {
	switch kind := os.Getenv("MCP_TEST_SERVER"); kind {
	case "":
		goleak.VerifyTestMain(m)
	case "shop":
		if _, err := os.Stat("broken"); err == nil {
			fmt.Fprintln(os.Stderr, "the database is gone")
			os.Exit(4)
		}
		fmt.Println("Welcome to the shop!")
		fmt.Fprintln(os.Stderr, "shop is open")
		_ = shop(nil).Run(context.Background(), &sdk.StdioTransport{})
	case "slow and new":
		server := shop(nil)
		server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
			return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
				if method == "initialize" {
					return nil, errors.New("that protocol is too old")
				}
				time.Sleep(50 * time.Millisecond)
				return next(ctx, method, request)
			}
		})
		_ = server.Run(context.Background(), &sdk.StdioTransport{})
	default:
		serveByHand(kind)
	}
}

// shop is a server on the Go SDK, whose list has two tools to a page.
func shop(onCall func()) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "shop"}, &sdk.ServerOptions{PageSize: 2})
	add := func(name string, run func(context.Context, *sdk.CallToolParamsRaw) string) {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: jsontext.Value(`{"type":"object"}`)},
			func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				if onCall != nil {
					onCall()
				}
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: run(ctx, request.Params)}}}, nil
			})
	}
	echo := func(_ context.Context, p *sdk.CallToolParamsRaw) string {
		return fmt.Sprint(string(p.Arguments), " ", p.Meta["traceparent"], " ", p.Meta["reel/idempotency-key"])
	}
	add("docs.echo", echo)
	add("env", func(context.Context, *sdk.CallToolParamsRaw) string { return strings.Join(os.Environ(), "\n") })
	add("grow", func(context.Context, *sdk.CallToolParamsRaw) string { add("new", echo); return "grown" })
	add("large", func(context.Context, *sdk.CallToolParamsRaw) string { return strings.Repeat("x", events.MaxValue) })
	add("die", func(context.Context, *sdk.CallToolParamsRaw) string {
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(3)
		return ""
	})
	return server
}

// serveByHand is a server of the oldest protocol, with the fault that kind names. Its cursor never
// advances, and its one tool answers with whatever its arguments say.
func serveByHand(kind string) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct {
			ID     jsontext.Value `json:"id"`
			Method string         `json:"method"`
			Params struct {
				Arguments jsontext.Value `json:"arguments"`
			} `json:"params"`
		}
		if json.Unmarshal(lines.Bytes(), &request) != nil || request.ID == nil || kind == "mute" {
			continue
		}
		answer := `{"error":{"code":-32601,"message":"no such method"}}`
		switch request.Method {
		case "initialize":
			answer = `{"result":{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"old","version":"1"}}}`
		case "tools/list":
			answer = `{"result":{"tools":[{"name":"say","inputSchema":{"type":"object"}}],"nextCursor":"again"}}`
		case "tools/call":
			answer = string(request.Params.Arguments)
		default:
			if kind == "exits" {
				os.Exit(1)
			} else if kind == "ignores" {
				continue
			}
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s`+"\r\n", request.ID, answer[1:])
		if kind == "deaf" && request.Method == "tools/call" {
			time.Sleep(time.Minute)
		}
	}
}

// fixture is a toolset named "t", with its folder and the end of its log.
type fixture struct {
	*toolset
	t      *testing.T
	dir    string
	logged *child.Tail
}

func self(t *testing.T, kind string) settings {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return settings{Command: []string{path}, Env: map[string]string{"MCP_TEST_SERVER": kind, "GORACE": "atexit_sleep_ms=0"}}
}

func configure(t *testing.T, s settings) fixture {
	t.Helper()
	f := fixture{t: t, dir: t.TempDir(), logged: &child.Tail{}}
	raw, _ := json.Marshal(s)
	instance, err := Factory().New(plugin.Env{Name: "t", Dir: f.dir, Log: slog.New(slog.NewTextHandler(f.logged, nil))}, raw)
	if err != nil {
		t.Fatal(err)
	}
	f.toolset = instance.(*toolset)
	t.Cleanup(func() {
		if err := f.Stop(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return f
}

func (f fixture) start() fixture {
	f.t.Helper()
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel() // the server must outlive it
	if err := f.Start(ctx); err != nil {
		f.t.Fatal(err)
	}
	return f
}

func (f fixture) try(ctx context.Context, tool, arguments string) (plugin.ToolResult, *events.Failure) {
	f.t.Helper()
	result, err := f.Call(ctx, plugin.ToolCall{Tool: tool, Arguments: []byte(arguments), Key: "s:7", Traceparent: "00-ab"})
	failure, ok := errors.AsType[*events.Failure](err)
	if err != nil && !ok {
		f.t.Fatalf("unclassified error: %v", err)
	}
	return result, failure
}

func (f fixture) call(tool, arguments string) plugin.ToolResult {
	f.t.Helper()
	result, failure := f.try(f.t.Context(), tool, arguments)
	if failure != nil {
		f.t.Fatalf("%s: %#v", tool, *failure)
	}
	return result
}

func (f fixture) fail(tool string) events.Failure {
	f.t.Helper()
	result, failure := f.try(f.t.Context(), tool, `{}`)
	if failure == nil {
		f.t.Fatalf("%s answered %+v", tool, result)
	}
	return *failure
}

func (f fixture) eventually(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal(f.logged.After("still waiting for " + what))
		}
	}
}

func (f fixture) awaitLog(text string) {
	f.t.Helper()
	f.eventually(text, func() bool { return strings.Contains(f.logged.After(""), text) })
}

func (f fixture) awaitNewTool() {
	f.t.Helper()
	// The subscription starts in the background, so announce the change until it is heard.
	f.eventually("the new tool", func() bool {
		f.call("t_grow", `{}`)
		return strings.Contains(names(f.Tools()), "t_new")
	})
}

// names lists tools, with a star after the idempotent ones.
func names(tools []plugin.ToolInfo) string {
	var list []string
	for _, tool := range tools {
		if tool.Idempotent {
			tool.Name += "*"
		}
		list = append(list, tool.Name)
	}
	return strings.Join(list, " ")
}
