package plugindir

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reel/reel/pkg/child"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// TestMain lets the test binary be the plugin.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "as-plugin" {
		servePlugin()
		syscall.Exit(0) // os.Exit would wait a second for the race detector
	}
	m.Run()
}

// servePlugin does what each call's tool says. It notes each method in the file "heard", and
// answers "start" with the file "start", or else with its settings.
func servePlugin() {
	var held jsontext.Value
	input := bufio.NewScanner(os.Stdin)
	input.Buffer(nil, maxMessage)
	heard, _ := os.OpenFile("heard", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	answer := func(id jsontext.Value, content string) {
		quoted, _ := json.Marshal(content)
		fmt.Printf("{\"id\":%s,\"result\":{\"content\":%s}}\r\n", id, quoted)
	}
	for input.Scan() {
		var m message
		var params struct {
			plugin.ToolCall
			Settings jsontext.Value `json:"settings"`
		}
		_ = json.Unmarshal(input.Bytes(), &m)
		_ = json.Unmarshal(m.Params, &params)
		fmt.Fprintf(heard, "%s %s\n", m.Method, params.Tool)
		switch m.Method + " " + params.Tool {
		case "start ":
			if text, err := os.ReadFile("start"); err == nil {
				fmt.Printf("{\"id\":%s,%s}\n", m.ID, text)
			} else {
				fmt.Printf("\uFEFF{\"id\":%s,\"result\":%s,\"error\":null}\n", m.ID, params.Settings)
			}
		case "cancel ", "call ignore":
		case "call hold":
			held = m.ID
		case "call release":
			answer(m.ID, "second")
			answer(held, "first")
		case "call pid":
			answer(m.ID, fmt.Sprint(os.Getpid()))
		case "call env":
			answer(m.ID, strings.Join(os.Environ(), "\n"))
		case "call chatter":
			fmt.Printf("debugging\n{\"id\":%s}\n", m.ID)
			fmt.Fprintln(os.Stderr, "a warning")
			answer(m.ID, "done")
		case "call die":
			fmt.Fprint(os.Stderr, "out of cheese")
			os.Exit(3)
		case "call hang":
			time.Sleep(time.Hour)
		case "call say":
			fmt.Printf("{\"id\":%s,%s\n", m.ID, params.Arguments[1:])
		case "call ask":
			fmt.Printf("{\"id\":\"q\",%s\n", bytes.ReplaceAll(params.Arguments[1:], []byte(`"THIS"`), m.ID))
			input.Scan()
			answer(m.ID, input.Text())
		case "generate ":
			fmt.Printf("{\"method\":\"delta\",\"request\":%s,\"params\":{\"text\":\"he\"}}\n", m.ID)
			fmt.Printf("{\"method\":\"delta\",\"request\":%s,\"params\":{\"text\":\"llo\"}}\n", m.ID)
			fmt.Printf("{\"id\":%s,\"result\":{\"text\":\"hello\"}}\n", m.ID)
		case "observe ":
			fmt.Fprintf(heard, "%s\n", m.Params)
			fmt.Printf("{\"id\":%s,\"result\":null}\n", m.ID)
		default:
			answer(m.ID, string(params.Arguments))
		}
	}
}

// fixture is an instance named "shop" of servePlugin.
type fixture struct {
	toolset
	t *testing.T
}

func newFixture(t *testing.T, settings string) fixture {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	env := plugin.Env{Name: "shop", Log: slog.New(slog.NewTextHandler(log, nil))}
	manifest := plugin.Manifest{Name: "test", Version: "7", Summary: "A summary."}
	i := newInstance(manifest, child.Program{Command: []string{self, "as-plugin"}, Dir: dir}, env, jsontext.Value(settings))
	t.Cleanup(func() { _, _ = i.Stop(context.Background()), log.Close() })
	return fixture{toolset{i}, t}
}

func (f fixture) started() fixture {
	f.t.Helper()
	if err := f.Start(f.t.Context()); err != nil {
		f.t.Fatal(err)
	}
	return f
}

func (f fixture) try(ctx context.Context, tool, arguments string) (string, *events.Failure) {
	result, err := f.Call(ctx, plugin.ToolCall{Tool: "shop_" + tool, Arguments: jsontext.Value(arguments)})
	if failure, ok := errors.AsType[*events.Failure](err); ok || err == nil {
		return result.Content, failure
	}
	return "", &events.Failure{Message: err.Error()}
}

func (f fixture) call(tool, arguments string) string {
	f.t.Helper()
	content, failure := f.try(f.t.Context(), tool, arguments)
	if failure != nil {
		f.t.Fatal(failure)
	}
	return content
}

func (f fixture) path(file string) string { return filepath.Join(f.program.Dir, file) }

// await waits until a file in the plugin's folder holds the text.
func (f fixture) await(file, text string) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		held, _ := os.ReadFile(f.path(file))
		if strings.Contains(string(held), text) {
			return
		}
		if time.Now().After(deadline) {
			f.t.Fatalf("%s never held %q:\n%s", file, text, held)
		}
	}
}
