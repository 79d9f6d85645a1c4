package provider_test

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider"
	"github.com/reel/reel/pkg/provider/providertest"
	"github.com/reel/reel/plugins/model/anthropic"
	"github.com/reel/reel/plugins/model/deepseek"
	"github.com/reel/reel/plugins/model/openai"
	"github.com/reel/reel/plugins/model/openairesponses"
)

var formats = map[string][]plugin.Factory{
	"chat":      {openai.Factory(), deepseek.Factory()},
	"anthropic": {anthropic.Factory()},
	"responses": {openairesponses.Factory()},
}

const local = `{"base_url":"http://127.0.0.1/v1","model":"m"}`

type expectation struct {
	Status    int                `json:"status"`
	Text      string             `json:"text"`
	Reasoning string             `json:"reasoning"`
	Calls     []events.Call      `json:"tool_calls"`
	Finish    events.Finish      `json:"finish"`
	Usage     events.Usage       `json:"usage"`
	MustEcho  []string           `json:"must_echo"`
	Message   string             `json:"error_message"`
	Kind      events.FailureKind `json:"error_kind"`
	Retryable bool               `json:"retryable"`
}

// splitReader returns size() bytes at a time.
type splitReader struct {
	io.Reader
	size func() int
}

func (r splitReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), r.size())]) }

func splits() map[string]func() int {
	random := rand.New(rand.NewPCG(1, 2))
	return map[string]func() int{
		"whole":  func() int { return 1 << 20 },
		"bytes":  func() int { return 1 },
		"random": func() int { return 1 + random.IntN(200) },
	}
}

func answer(status int, contentType string, body io.Reader) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {contentType}}, Body: io.NopCloser(body), ContentLength: -1}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRecordedReplies(t *testing.T) {
	for format, factories := range formats {
		paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data/wire"), format, "*", "response.*"))
		if len(paths) == 0 {
			t.Fatalf("no cases of %s", format)
		}
		for _, path := range paths {
			for _, factory := range factories {
				t.Run(factory.Manifest.Name+"/"+filepath.Base(filepath.Dir(path)), func(t *testing.T) { playEveryWay(t, factory, path) })
			}
		}
	}
}

func playEveryWay(t *testing.T, factory plugin.Factory, path string) {
	var want expectation
	if err := json.Unmarshal(read(t, filepath.Join(filepath.Dir(path), "expect.json")), &want); err != nil {
		t.Fatal(err)
	}
	contentType := map[string]string{".sse": "text/event-stream; charset=utf-8", ".json": "application/json"}[filepath.Ext(path)]
	for _, ending := range []string{"\n", "\r\n"} {
		body := bytes.ReplaceAll(read(t, path), []byte("\n"), []byte(ending))
		for name, size := range splits() {
			t.Run(fmt.Sprintf("%s,%q", name, ending), func(t *testing.T) {
				var sent []byte
				provider.Intercept(t, func(r *http.Request) *http.Response {
					sent, _ = io.ReadAll(r.Body)
					return answer(want.Status, contentType, splitReader{bytes.NewReader(body), size})
				})
				session := providertest.NewSession(t, factory, providertest.Env(nil), local)
				session.Tools = []events.ToolSpec{{Name: "tool"}}
				got, failure := session.Ask("hello")
				want.check(t, got, failure)
				if streamed := session.Streamed(); filepath.Ext(path) == ".sse" && streamed != (plugin.Delta{Text: want.Text, Reasoning: want.Reasoning}) {
					t.Errorf("streamed %+v", streamed)
				}
				if failure == nil {
					want.checkNextRequest(t, session)
				}
				if string(sent) != session.Body {
					t.Errorf("sent\n%s\nbut rendered\n%s", sent, session.Body)
				}
			})
		}
	}
}

func (want *expectation) check(t *testing.T, got events.ModelResponse, failure *providertest.Failure) {
	if failure != nil {
		got.Finish = "error"
		if failure.Kind != want.Kind || failure.Retryable != want.Retryable || !strings.HasPrefix(failure.Message, want.Message) {
			t.Errorf("failure: got %+v, want %+v", *failure, want)
		}
	}
	sameCall := func(a, b events.Call) bool { return a.ID == b.ID && a.Name == b.Name && a.Arguments == b.Arguments }
	if got.Text != want.Text || got.Reasoning != want.Reasoning || got.Finish != want.Finish || got.Usage != want.Usage ||
		!slices.EqualFunc(got.Calls, want.Calls, sameCall) {
		t.Errorf("got\n%+v\nwant\n%+v", got, want)
	}
}

func (want *expectation) checkNextRequest(t *testing.T, session *providertest.Session) {
	if len(want.Calls) > 0 {
		session.Answer(make([]string, len(want.Calls))...)
	} else {
		session.Ask("go on")
	}
	for _, echo := range want.MustEcho {
		quoted, _ := jsontext.AppendQuote(nil, echo)
		session.Sent(string(quoted))
	}
}
