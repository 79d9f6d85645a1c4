// Package embedding turns text into vectors, at any OpenAI-compatible embeddings endpoint.
package embedding

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider"
)

// batchSize is the most texts in one request. Some servers take no more.
const batchSize = 32

var service = provider.Service{
	BaseURL: "https://api.openai.com/v1", Path: "embeddings",
	KeyVariable: "OPENAI_API_KEY", Model: "text-embedding-3-small",
}

// Settings name an endpoint. A plugin embeds them in its own.
type Settings struct {
	BaseURL string `json:"base_url,omitzero" jsonschema:"Where the OpenAI-compatible embeddings API is. The default is OpenAI's own."`
	APIKey  string `json:"api_key,omitzero" secret:"true" jsonschema:"The key. On OpenAI's own host, the default is OPENAI_API_KEY."`
	Model   string `json:"model,omitzero" jsonschema:"The embedding model. On OpenAI's own host, the default is text-embedding-3-small."`
}

// Client embeds text with one model. It is safe for concurrent use.
type Client struct {
	endpoint *provider.Endpoint
	model    string
}

// New checks the settings. It makes no network call.
func New(settings Settings, env plugin.Env) (*Client, error) {
	s := provider.Settings{BaseURL: settings.BaseURL, APIKey: settings.APIKey, Model: settings.Model}
	endpoint, err := service.Endpoint(env, &s)
	if err != nil {
		return nil, err
	}
	return &Client{endpoint, s.Model}, nil
}

// Model names the model. Only vectors of the same model can be compared.
func (c *Client) Model() string { return c.model }

// Embed returns a vector for each text, in order. It does not retry: its error is an *events.Failure that says whether to.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, batchSize) {
		more, err := c.embed(ctx, batch)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, more...)
	}
	if slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) }) {
		return nil, provider.Malformed("its embeddings are empty or differ in length")
	}
	return vectors, nil
}

type request struct {
	Model  string   `json:"model"`
	Input  []string `json:"input"`
	Format string   `json:"encoding_format"`
}

type item struct {
	Index     int       `json:"index"`
	Embedding []float32 `json:"embedding"`
}

func (c *Client) embed(ctx context.Context, texts []string) ([][]float32, error) {
	var response struct {
		Data []item `json:"data"`
	}
	if err := c.endpoint.Post(ctx, request{c.model, texts, "float"}, &response); err != nil {
		return nil, err
	}
	if len(response.Data) != len(texts) {
		return nil, provider.Malformed(fmt.Sprintf("it has %d embeddings for %d texts", len(response.Data), len(texts)))
	}
	// The sort is stable because some servers leave the index out.
	slices.SortStableFunc(response.Data, func(a, b item) int { return a.Index - b.Index })
	vectors := make([][]float32, len(texts))
	for i, item := range response.Data {
		vectors[i] = item.Embedding
	}
	return vectors, nil
}

// Cosine returns the similarity of two vectors, from -1 to 1. It is 0 if one is zero or their lengths differ.
func Cosine(a, b []float32) float64 {
	if len(a) != len(b) {
		return 0
	}
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	if aa == 0 || bb == 0 {
		return 0
	}
	return ab / math.Sqrt(aa*bb)
}
