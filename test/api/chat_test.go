package api

import (
	"bufio"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/completions"
	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

const chat = "POST /v1/chat/completions"

func saying(text, more string) string {
	return fmt.Sprintf(`{"model": "shop", "messages": [{"role": "user", "content": %q}]%s}`, text, more)
}

func (a answer) session() string { return a.header.Get("Reel-Session-Id") }

func TestOfficialClients(t *testing.T) {
	for name, command := range map[string]func(testing.TB) []string{"python": testenv.OpenAIPython, "javascript": testenv.OpenAIJavaScript} {
		t.Run(name, func(t *testing.T) {
			argv, s := command(t), newSite(t)
			script := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
			script.Env = []string{"PATH=" + os.Getenv("PATH"), "OPENAI_BASE_URL=" + s.server.URL + "/v1", "OPENAI_API_KEY=" + token}
			if out, err := script.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
			if paid := s.paid.Load(); paid != 2 {
				t.Errorf("two calls asked to pay, and the tool ran %d times", paid)
			}
		})
	}
}

func TestTheCallersMessagesAreTheHistoryAndReplay(t *testing.T) {
	s := newSite(t)
	const png = "data:image/png;base64,iVBORw0KGgo="
	got := s.do(chat, `{"model": "shop", "user": "ann", "metadata": {"app": "desk"}, "temperature": 1, "n": 1, "stop": null, "tools": [], "chat_id": 7, "messages": [
		{"role": "system", "content": "Be brief."},
		{"role": "user", "content": [{"type": "text", "text": "see"}, {"type": "image_url", "image_url": {"url": "`+png+`", "detail": "low"}}]},
		{"role": "assistant", "content": null, "tool_calls": [{"id": "a", "type": "function", "function": {"name": "pay", "arguments": "{}"}}]},
		{"role": "tool", "tool_call_id": "a", "content": "paid"},
		{"role": "developer", "content": "In French."},
		{"role": "user", "content": "history"}]}`)
	got.want(t, http.StatusOK, `"content":"Help.\n\nBe brief.\n\nIn French. | user: see[image] | assistant: pay{} | tool: paid | user: history"`,
		`"finish_reason":"stop"`, `"total_tokens":11`, `"session_id":"`+got.session())
	state := s.Check(got.session())
	if state.Start.User != "ann" || state.Start.Labels["app"] != "desk" || got.header.Get("Reel-Ignored") != "temperature" || s.paid.Load() != 0 {
		t.Errorf("the session starts with %+v, the headers are %v, and pay ran %d times", state.Start, got.header, s.paid.Load())
	}
	fork, err := s.reel.Fork(s.Context(), got.session(), protocol.ForkRequest{At: 3, Message: new("history again")}, client.Wait())
	if err != nil || !strings.HasSuffix(fork.Reply, "tool: paid | user: history again") {
		t.Errorf("its fork says %+v, %v", fork, err)
	}

	got = s.do(chat, `{"model": "shop", "messages": [{"role": "user", "content": "pay"},
		{"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "pay", "arguments": "{}"}}]}, {"role": "tool", "tool_call_id": "a", "content": "result"}]}`)
	s.Check(got.want(t, http.StatusOK, "Help. | user: pay | assistant: pay{} | tool: result").session())
}

func TestARefusedCallStartsNoSession(t *testing.T) {
	s := newSite(t)
	with := func(messages string) string { return `{"model": "shop", "messages": [` + messages + `]}` }
	const hi, call = `{"role": "user", "content": "hi"}`, `{"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "pay"}}]}`
	for body, want := range map[string]string{
		saying("hi", `, "n": 2`):                                     `"param":"n","code":"unsupported_parameter"`,
		saying("hi", `, "tools": [{"type": "function"}]`):            `"param":"tools"`,
		saying("hi", `, "response_format": {"type": "json_object"}`): `"param":"response_format"`,
		saying("hi", `, "stop": ["x"]`):                              `"param":"stop"`,
		saying("hi", `, "stream": "yes"`):                            "true or false",
		saying(" ", ""):                                              "empty",
		`{"messages": []}`:                                           `"param":"model"`,
		`{`:                                                          `"type":"invalid_request_error"`,
		with(""):                                                     "the last message must be",
		with(hi + `, {"role": "assistant", "content": "So"}`):                                                               "the last message must be",
		with(hi + "," + call + "," + hi):                                                                                    "has no result",
		with(hi + `, {"role": "tool", "tool_call_id": "b"}`):                                                                "message 2: the result",
		with(`{"role": "user", "content": [{"type": "file"}]}`):                                                             "only text",
		with(`{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "https://example.invalid/a.png"}}]}`): "data: URL",
	} {
		s.do(chat, body).want(t, http.StatusBadRequest, want)
	}
	s.do(chat, strings.Replace(saying("hi", ""), "shop", "shoq", 1)).want(t, http.StatusNotFound, "model_not_found", "did you mean")
	half := fmt.Sprintf(`{"role": "user", "content": %q},`, strings.Repeat("x", events.MaxValue/2))
	s.do(chat, with(half+half+hi)).want(t, http.StatusRequestEntityTooLarge, "the history")
	s.do("GET /v1/sessions", "").want(t, http.StatusOK, `"sessions":[]`)
}

func TestTurnsThatGiveNoWholeReply(t *testing.T) {
	s := newSite(t)
	for _, stream := range []string{"", `, "stream": true`} {
		// A stream that has begun, as on a slow machine, has its error in the last chunk.
		refused := func(text string, status int, parts ...string) {
			got := s.do(chat, saying(text, stream))
			if got.header.Get("Content-Type") == "text/event-stream" {
				status = http.StatusOK
			}
			got.want(t, status, append(parts, `"session_id":"`+got.session())...)
		}
		s.do(chat, saying("ramble", stream)).want(t, http.StatusOK, "Hello, world.", `"finish_reason":"length"`)
		refused("overflow", http.StatusBadRequest, "context_length_exceeded")
		refused("pay and fail", http.StatusFailedDependency, "turn_failed", "the provider is down")
		refused("call refund", http.StatusFailedDependency, "approval_required", "deny refund")
	}
}

func TestOnlyARepeatSharesASession(t *testing.T) {
	s := newSite(t)
	body := saying("call pay", "")
	first, second := s.do(chat, body).session(), s.do(chat, body, "X-Stainless-Retry-Count: 0").session()
	if retried := s.do(chat, body, "X-Stainless-Retry-Count: 1").session(); first == second || retried != second {
		t.Errorf("two calls had the sessions %s and %s, and a retry %s", first, second, retried)
	}
	if other := s.do(chat, saying("hi", ""), "X-Stainless-Retry-Count: 1").want(t, http.StatusOK).session(); other == second || s.paid.Load() != 2 {
		t.Errorf("a retry whose first attempt never came had the session %s, and pay ran %d times", other, s.paid.Load())
	}

	held := s.do(chat, saying("call refund", ""), "Idempotency-Key: k").want(t, http.StatusFailedDependency).session()
	_, err := s.reel.Approve(s.Context(), held, 0)
	must(t, err)
	s.do(chat, saying("call refund", ""), "Idempotency-Key: k").want(t, http.StatusOK, `"content":"done"`, held)
	s.do(chat, saying("history", `, "user": "bob"`), "Idempotency-Key: k").want(t, http.StatusOK, "user: history")
}

// reader collects a streamed completion, over any number of connections.
type reader struct {
	*site
	text, id, end string
}

// read takes a gateway's chunks until the stream ends, or the text is as long as until.
func (r *reader) read(server *httptest.Server, text, until string) {
	response := r.open(server, chat, saying(text, `, "stream": true`), "Last-Event-ID: "+r.id)
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); (until == "" || r.text != until) && lines.Scan(); {
		var chunk completions.ChatChunk
		if field, value, _ := strings.Cut(lines.Text(), ": "); field == "id" {
			r.id = value
		} else if json.Unmarshal([]byte(value), &chunk) == nil && len(chunk.Choices) > 0 {
			r.text += chunk.Choices[0].Delta.Content
		} else if line := lines.Text(); line != "" {
			r.end = line
		}
	}
}

func TestAStreamResumesOnAnotherGateway(t *testing.T) {
	for text, want := range map[string][2]string{
		"hold":         {"Hello, world.", "[DONE]"},
		"stumble hold": {"Hello, world.", "[DONE]"},
		"waver hold":   {"Hello, ", "reply_retracted"},
	} {
		t.Run(text, func(t *testing.T) {
			r := &reader{site: newSite(t)}
			r.read(r.server, text, "Hello, ")
			close(r.proceed)
			r.read(r.gateway(), text, "")
			if r.text != want[0] || !strings.Contains(r.end, want[1]) {
				t.Errorf("got %q and then %s, want %q", r.text, r.end, want)
			}
			r.do("GET /v1/usage", "").want(t, http.StatusOK, `"total":{"sessions":1,`)
		})
	}
}

func TestAStreamHasEachStep(t *testing.T) {
	s := newSite(t)
	steps := &reader{site: s}
	if steps.read(s.server, "announce", ""); steps.text != "Paying.\n\ndone" {
		t.Errorf("got %q", steps.text)
	}
	s.do(chat, saying("hi", `, "stream": true`), "Last-Event-ID: 5").want(t, http.StatusBadRequest, "not the id of a chunk")
	s.do(chat, saying("hi", `, "stream": true`), "Last-Event-ID: gone.0-0.0-0").want(t, http.StatusNotFound)
}

func TestAStreamResumesAfterEachOfItsChunks(t *testing.T) {
	s := newSite(t)
	idsAfter := func(id string) (ids []string) {
		response := s.open(s.server, chat, saying("announce", `, "stream": true, "stream_options": {"include_usage": true}`), "Last-Event-ID: "+id)
		defer response.Body.Close()
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if id, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
				ids = append(ids, id)
			}
		}
		return ids
	}
	all := idsAfter("")
	for i := len(all) - 3; i < len(all); i++ { // the last text, the finish and the usage
		if got := idsAfter(all[i]); !slices.Equal(got, all[i+1:]) || slices.Contains(got, all[i]) {
			t.Errorf("after %s came %q, of %q", all[i], got, all)
		}
	}
}
