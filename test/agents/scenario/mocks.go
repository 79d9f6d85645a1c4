package scenario

import (
	"context"
	"encoding/json/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// crampedModel echoes the last message, and refuses a conversation of more than Limit bytes as providers do.
type crampedModel struct {
	Limit int `json:"limit"`
}

func cramped() plugin.Factory {
	return plugin.Define(plugin.Manifest{Name: "cramped", Version: "1", Kind: plugin.KindModel},
		func(_ plugin.Env, m crampedModel) (crampedModel, error) { return m, nil })
}

func (m crampedModel) Generate(_ context.Context, call plugin.ModelCall) (events.ModelResponse, error) {
	size := 0
	for i := range call.Messages {
		size += call.Messages[i].Size()
	}
	if size > m.Limit {
		return events.ModelResponse{}, &events.Failure{Kind: events.KindContextOverflow, Status: http.StatusBadRequest, Message: "the prompt is too long"}
	}
	return events.ModelResponse{Text: "heard " + call.Messages[len(call.Messages)-1].Content, Finish: events.FinishStop}, nil
}

// serveEmbeddings returns the URL of an endpoint that knows one thing: what has to do with money.
func serveEmbeddings(t testing.TB) string {
	type item struct {
		Embedding [2]float32 `json:"embedding"`
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Input []string `json:"input"`
		}
		if err := json.UnmarshalRead(r.Body, &request); err != nil {
			t.Error(err)
		}
		var data []item
		for _, text := range request.Input {
			if strings.Contains(text, "money") || strings.Contains(text, "refund") {
				data = append(data, item{[2]float32{1, 0}})
			} else {
				data = append(data, item{[2]float32{0, 1}})
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.MarshalWrite(w, map[string][]item{"data": data}) // it fails if the worker has gone
	}))
	t.Cleanup(server.Close)
	return server.URL
}
