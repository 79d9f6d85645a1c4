// Package embeddingtest gives tests an embeddings endpoint of their own.
package embeddingtest

import (
	"encoding/json/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Server embeds a text by the topics that it mentions.
type Server struct {
	URL string

	mu    sync.Mutex
	texts []string
}

// Start starts a server, which stops with the test. Each topic is a list of words that mean the same, and one dimension.
func Start(t testing.TB, topics ...string) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Input []string `json:"input"`
		}
		if err := json.UnmarshalRead(r.Body, &request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.mu.Lock()
		s.texts = append(s.texts, request.Input...)
		s.mu.Unlock()
		var data []item
		for i, text := range slices.Backward(request.Input) { // only the index tells the order
			data = append(data, item{i, embed(strings.ToLower(text), topics)})
		}
		_ = json.MarshalWrite(w, map[string][]item{"data": data})
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

type item struct {
	Index     int       `json:"index"`
	Embedding []float32 `json:"embedding"`
}

func embed(text string, topics []string) []float32 {
	vector := make([]float32, len(topics))
	for i, topic := range topics {
		for word := range strings.FieldsSeq(topic) {
			vector[i] += float32(strings.Count(text, word))
		}
	}
	return vector
}

// Take returns the texts that have been embedded since it was last called.
func (s *Server) Take() (texts []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	texts, s.texts = s.texts, nil
	return texts
}
