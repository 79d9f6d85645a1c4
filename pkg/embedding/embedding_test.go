package embedding_test

import (
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/embedding"
	"github.com/reel/reel/pkg/embedding/embeddingtest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// client fails the test if the key of OpenAI's own host is read for another.
func client(t *testing.T, url, key string) *embedding.Client {
	t.Helper()
	c, err := embedding.New(embedding.Settings{BaseURL: url, APIKey: key, Model: "m"}, plugin.Env{Secret: func(variable string) string {
		t.Errorf("%s was read", variable)
		return ""
	}})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestVectorsKeepTheirOrderAcrossBatches(t *testing.T) {
	texts := make([]string, 70)
	for i := range texts {
		texts[i] = strings.Repeat("a", i)
	}
	vectors, err := client(t, embeddingtest.Start(t, "a").URL, "").Embed(t.Context(), texts)
	if err != nil || len(vectors) != len(texts) {
		t.Fatalf("got %d vectors, %v", len(vectors), err)
	}
	for i, vector := range vectors {
		if vector[0] != float32(i) {
			t.Errorf("text %d got %v", i, vector)
		}
	}
}

func TestFailuresAreClassifiedAndHoldNoKey(t *testing.T) {
	const key = "sk-very-secret"
	for _, c := range []struct {
		status int
		body   string
		kind   events.FailureKind
	}{
		{401, `{"error":{"message":"bad key ` + key + `"}}`, events.KindAuth},
		{200, `{"error":{"message":"slow down","code":429}}`, events.KindRateLimit},
		{200, `{"data":[{"embedding":[1]}]}`, events.KindServer},
		{200, `{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`, events.KindServer},
		{200, `<html>`, events.KindServer},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer "+key {
				t.Errorf("got %s %v", r.URL, r.Header)
			}
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		_, err := client(t, server.URL+"/v1", key).Embed(t.Context(), []string{"a", "b"})
		server.Close()
		if failure, ok := errors.AsType[*events.Failure](err); !ok || failure.Kind != c.kind || strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %#v, want %s", c.body, err, c.kind)
		}
	}
}

func TestCosine(t *testing.T) {
	for want, other := range map[float64][]float32{1: {6, 8}, -1: {-3, -4}, 0.6: {1, 0}, 0: {0, 0}} {
		if got := embedding.Cosine([]float32{3, 4}, other); !(math.Abs(got-want) < 1e-9) {
			t.Errorf("%v: got %v, want %v", other, got, want)
		}
	}
	if got := embedding.Cosine([]float32{1}, []float32{1, 1}); got != 0 {
		t.Errorf("vectors of two lengths score %v", got)
	}
}
