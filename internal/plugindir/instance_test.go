package plugindir

import (
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

func TestToolsAreNamedAfterTheInstance(t *testing.T) {
	for settings, want := range map[string]string{
		`{}`: "shop: A summary. false;",
		`{"tools":[{"description":"Main."},{"name":"find","idempotent":true}]}`: "shop: Main. false;shop_find:  true;",
		`{"tools":[{"name":"a"},{"name":"a"}]}`:                                 `"shop_a" is described twice`,
		`{"tools":[{"name":"a b"}]}`:                                            "is not allowed",
		`{"tools":[{"parameters":{"type":"thing"}}]}`:                           "not a valid JSON Schema",
		`{"tool":[]}`: `"tool"`,
	} {
		f, got := newFixture(t, settings), ""
		if err := f.Start(t.Context()); err != nil {
			got = err.Error()
		}
		for _, tool := range f.Tools() {
			got += fmt.Sprintf("%s: %s %t;", tool.Name, tool.Description, tool.Idempotent)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want %q", settings, got, want)
		}
	}
}

func TestAnswersComeInAnyOrder(t *testing.T) {
	f := newFixture(t, "{}").started()
	first := make(chan string)
	go func() {
		content, _ := f.try(t.Context(), "hold", "{}")
		first <- content
	}()
	f.await("heard", "call hold")
	if got := f.call("release", "{}") + " " + <-first; got != "second first" {
		t.Errorf("got %q", got)
	}
}

func TestArgumentsArriveWholeOnOneLine(t *testing.T) {
	large := strings.Repeat("é", 1<<20)
	got := newFixture(t, "{}").started().call("echo", "{\n \"n\": 12345678901234567890.10,\n \"s\": \""+large+"\"}")
	if want := `{"n":12345678901234567890.10,"s":"` + large + `"}`; got != want {
		t.Errorf("got %.80s", got)
	}
}

func TestTheEnvironmentIsMinimal(t *testing.T) {
	t.Setenv("REEL_NATS_PASSWORD", "not-for-plugins")
	if env := newFixture(t, "{}").started().call("env", "{}"); strings.Contains(env, "REEL_") || !strings.Contains(env, "PATH=") {
		t.Errorf("the environment is\n%s", env)
	}
}

func TestOtherOutputIsLogged(t *testing.T) {
	f := newFixture(t, "{}").started()
	if got := f.call("chatter", "{}"); got != "done" {
		t.Errorf("got %q", got)
	}
	f.await("log", "line=debugging")
	f.await("log", `line="a warning"`)
}

func TestErrorsAndBadAnswers(t *testing.T) {
	f := newFixture(t, "{}").started()
	_, failure := f.try(t.Context(), "say", `{"error":{"message":"busy","retryable":true,"not_run":true,"retry_after":"2s"}}`)
	want := events.Failure{Kind: events.KindPlugin, Message: "busy", Retryable: true, NotRun: true, RetryAfter: events.Duration(2 * time.Second)}
	if failure == nil || *failure != want {
		t.Errorf("got %+v", failure)
	}
	for _, answer := range []string{`{"result":{"text":"hi"}}`, `{"result":{"content":3}}`, `{"result":"hi"}`, `{"error":7}`} {
		if _, failure := f.try(t.Context(), "say", answer); failure == nil || failure.NotRun || !strings.Contains(failure.Message, "cannot be read") {
			t.Errorf("%s gave %+v", answer, failure)
		}
	}
}

func TestADeadChildIsRestarted(t *testing.T) {
	f := newFixture(t, "{}").started()
	before := f.call("pid", "{}")
	_, failure := f.try(t.Context(), "die", "{}")
	if failure == nil || failure.NotRun || !failure.Retryable || !strings.Contains(failure.Message, "exit status 3\nout of cheese") {
		t.Errorf("the call in flight gave %+v", failure)
	}
	if f.call("pid", "{}") == before {
		t.Error("the process is the same")
	}
}

func TestCallsAreNotRunWhileItCannotRestart(t *testing.T) {
	f := newFixture(t, "{}").started()
	if err := os.WriteFile(f.path("start"), []byte(`"error":{"message":"no database"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	_, _ = f.try(t.Context(), "die", "{}")
	if _, failure := f.try(t.Context(), "pid", "{}"); failure == nil || !failure.NotRun || !strings.Contains(failure.Message, "no database") {
		t.Errorf("got %+v", failure)
	}
	if len(f.Tools()) != 1 {
		t.Error("its tool is no longer offered")
	}
	f.await("log", "retry_in=200ms")
	if err := os.Remove(f.path("start")); err != nil {
		t.Fatal(err)
	}
	for failure := new(events.Failure); failure != nil; time.Sleep(10 * time.Millisecond) {
		_, failure = f.try(t.Context(), "pid", "{}")
	}
}

// timeOut makes a call that is never answered, and returns once its deadline has passed with the child holding it.
func (f fixture) timeOut(tool string) {
	f.t.Helper()
	for {
		ctx, cancel := context.WithTimeout(f.t.Context(), 100*time.Millisecond)
		_, failure := f.try(ctx, tool, "{}")
		if cancel(); !failure.NotRun {
			return
		}
	}
}

func TestAChildThatStopsAnsweringIsRestarted(t *testing.T) {
	f := newFixture(t, "{}")
	f.patience = 50 * time.Millisecond
	before := f.started().call("pid", "{}")
	f.timeOut("hang")
	f.await("log", "stopped answering")
	if f.call("pid", "{}") == before {
		t.Error("the process is the same")
	}
}

func TestAChildThatAnswersPingsLivesOn(t *testing.T) {
	f := newFixture(t, "{}").started()
	before := f.call("pid", "{}")
	f.timeOut("ignore")
	f.await("heard", "cancel")
	f.await("heard", "ping")
	if f.call("pid", "{}") != before {
		t.Error("it was restarted")
	}
}

func TestACallBehindAFullPipeIsNotRun(t *testing.T) {
	f := newFixture(t, "{}").started()
	c := f.current.Load().conn
	defer c.close(errStopped)
	go func() { _, _ = f.try(t.Context(), "hang", "{}") }()
	f.await("heard", "call hang")
	c.writing <- struct{}{} // the child can hear a call before its writer has given up the turn
	<-c.writing
	go func() { _, _ = f.try(t.Context(), "echo", `{"s":"`+strings.Repeat("x", 4<<20)+`"}`) }()
	for len(c.writing) == 0 {
		time.Sleep(time.Millisecond)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, failure := f.try(ctx, "pid", "{}"); failure == nil || !failure.NotRun {
		t.Errorf("got %+v", failure)
	}
}

func TestStop(t *testing.T) {
	f := newFixture(t, "{}").started()
	process := f.current.Load().conn.process
	if err := f.Stop(t.Context()); err != nil {
		t.Fatal(err)
	}
	f.await("heard", "stop")
	<-process.Done()
	if _, failure := f.try(t.Context(), "pid", "{}"); failure == nil || !failure.NotRun {
		t.Errorf("a later call gave %+v", failure)
	}
}

func TestTheChildUsesBothChannels(t *testing.T) {
	type key struct{}
	f, emitted := newFixture(t, "{}"), ""
	f.env.Capabilities = map[string]plugin.Capability{"charge": func(ctx context.Context, arguments jsontext.Value) (plugin.ToolResult, error) {
		return plugin.ToolResult{Content: fmt.Sprint(ctx.Value(key{}), len(arguments))}, nil
	}}
	f.env.Emit = func(ctx context.Context, name string, data jsontext.Value) error {
		emitted = fmt.Sprintf("%s %s %s", ctx.Value(key{}), name, data)
		return nil
	}
	f.started()
	for asked, want := range map[string]string{
		`{"method":"capability","request":"THIS","params":{"name":"charge","arguments":{}}}`: `{"id":"q","result":{"content":"mine2"}}`,
		`{"method":"emit","request":"THIS","params":{"name":"sold","data":[1]}}`:             `{"id":"q","result":{}}`,
		`{"method":"capability","request":"THIS","params":{"name":"refund"}}`:                `does not list the capability \"refund\"`,
		`{"method":"capability","request":999,"params":{"name":"charge"}}`:                   "still being served",
		`{"method":"emitt","request":"THIS"}`:                                                `did you mean \"emit\"?`,
	} {
		if got, failure := f.try(context.WithValue(t.Context(), key{}, "mine"), "ask", asked); !strings.Contains(got, want) {
			t.Errorf("%s was answered %s (%v), want %s", asked, got, failure, want)
		}
	}
	if emitted != "mine sold [1]" {
		t.Errorf("emitted %q", emitted)
	}
}

func TestGenerate(t *testing.T) {
	var streamed []string
	seen := events.Context{System: "Be brief.", Messages: []events.Message{{Role: events.RoleUser, Content: "hi"}}}
	response, err := model{newFixture(t, "{}").started().instance}.Generate(t.Context(), plugin.ModelCall{
		Context: seen, Emit: func(delta plugin.Delta) { streamed = append(streamed, delta.Text) },
	})
	if err != nil || response.Text != "hello" || response.Finish != events.FinishStop || strings.Join(streamed, "|") != "he|llo" {
		t.Errorf("got %+v, %v, after %q", response, err, streamed)
	}
	sent := sha256.Sum256([]byte(`{"system":"Be brief.","messages":[{"role":"user","content":"hi"}]}`))
	if want := (events.Sent{Adapter: "test", Version: "7", SHA256: fmt.Sprintf("%x", sent)}); response.Request != want {
		t.Errorf("the request is recorded as %+v", response.Request)
	}
}

func TestProvideAndObserve(t *testing.T) {
	f := newFixture(t, "{}").started()
	if result, err := f.Provide(t.Context(), plugin.ToolCall{Tool: "charge", Arguments: jsontext.Value(`{"n":1}`)}); err != nil || result.Content != `{"n":1}` {
		t.Errorf("got %+v, %v", result, err)
	}
	if err := f.Observe(t.Context(), []events.Record{{Line: []byte(`{"seq":1}`)}, {Line: []byte(`{"seq":2}`)}}); err != nil {
		t.Error(err)
	}
	f.await("heard", "provide charge\nobserve \n"+`{"events":[{"seq":1},{"seq":2}]}`)
}
