package mock

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/reel/reel/bench/internal/chat"
)

// TokenInterval is the time from one streamed token to the next.
const TokenInterval = 20 * time.Millisecond

// Handler serves the model at /v1/chat/completions, and the tool at /tools/lookup.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", withBody(complete))
	mux.Handle("POST /tools/lookup", withBody(func(w http.ResponseWriter, _ *http.Request, body []byte) error {
		var arguments struct {
			Key  string `json:"key"`
			Size int    `json:"size"`
		}
		if err := json.Unmarshal(body, &arguments); err != nil {
			return err
		}
		return send(w, lookup(arguments.Key, arguments.Size))
	}))
	return mux
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// withBody is a handler that is given the request's body, and refuses the request by returning an error.
type withBody func(w http.ResponseWriter, r *http.Request, body []byte) error

func (h withBody) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(r.Body)
	if err == nil {
		err = h(w, r, buffer.Bytes())
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func send(w http.ResponseWriter, body []byte) error {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, err := w.Write(body)
	return err
}

func respond(w http.ResponseWriter, request []byte, message chat.Message) error {
	choice := chat.Choice{Message: message, Finish: "stop"}
	if choice.Message.Role = "assistant"; len(message.Calls) > 0 {
		choice.Finish = "tool_calls"
	}
	body, err := json.Marshal(chat.Response{
		ID: "chatcmpl-mock", Model: "mock", Choices: []chat.Choice{choice}, Usage: chat.Usage{Input: len(request) / 4, Output: 40},
	})
	if err != nil {
		return err
	}
	return send(w, body)
}

// complete parses only a session's last request. It shares the cores with what it measures, so it must be cheap.
func complete(w http.ResponseWriter, r *http.Request, body []byte) error {
	order, err := findOrder(body)
	if err != nil {
		return err
	}
	if order.Tokens > 0 {
		stream(w, r, order.Tokens)
		return nil
	}
	time.Sleep(order.Delay)
	if step := bytes.Count(body, []byte(`_call_id":`)); step < order.Steps {
		return respond(w, body, chat.Message{Calls: []chat.Call{chat.NewCall("call_"+order.key(step), "lookup", order.Arguments(step))}})
	}
	var request chat.Request
	if err := json.Unmarshal(body, &request); err != nil {
		return err
	}
	var results []string
	for _, message := range request.Messages {
		if message.Role == "tool" {
			results = append(results, message.Content)
		}
	}
	return respond(w, body, chat.Message{Content: reply(results)})
}

var epoch = time.Now()

// stream sends tokens at a steady rate. Each is the time at which it was sent, and a space.
func stream(w http.ResponseWriter, r *http.Request, tokens int) {
	const chunk = `data: {"id":"chatcmpl-mock","object":"chat.completion.chunk","model":"mock","choices":[{"index":0,"delta":`
	w.Header().Set("Content-Type", "text/event-stream")
	start, controller := time.Now(), http.NewResponseController(w)
	for i := 0; i < tokens && r.Context().Err() == nil; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i) * TokenInterval)))
		fmt.Fprintf(w, chunk+`{"content":"%d "}}]}`+"\n\n", time.Since(epoch).Microseconds())
		_ = controller.Flush() // a reader that has left ends the context
	}
	fmt.Fprint(w, chunk+`{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
}

// Age returns how long ago this process's model sent a token.
func Age(token []byte) (time.Duration, error) {
	sent, err := strconv.ParseInt(string(token), 10, 64)
	return time.Since(epoch) - time.Duration(sent)*time.Microsecond, err
}
