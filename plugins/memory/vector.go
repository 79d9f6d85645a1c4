package memory

import (
	"context"
	"encoding/json/v2"
	"slices"

	"github.com/reel/reel/pkg/embedding"
	"github.com/reel/reel/pkg/plugin"
)

const (
	// eventEmbedded lists entries that were given an embedding after they were saved.
	eventEmbedded = "embedded"
	// embeddedAtOnce keeps that event within one message.
	embeddedAtOnce = 16

	defaultMinScore = 0.25
)

// vector is the back end that searches by meaning.
type vector struct {
	*projection
	client   *embedding.Client
	minScore float64
}

func newVector(env plugin.Env, s vectorSettings) (plugin.Projection, error) {
	v := &vector{projection: newProjection(env, s.settings, s.Dir), minScore: defaultMinScore}
	if s.MinScore != nil {
		v.minScore = *s.MinScore
	}
	if v.minScore < -1 || v.minScore > 1 {
		return nil, &plugin.SettingError{Key: "min_score", Problem: "must be between -1 and 1"}
	}
	var err error
	v.client, err = embedding.New(s.Settings, env)
	return v, err
}

func (v *vector) Save(ctx context.Context, entry *plugin.Entry) error {
	if err := v.projection.Save(ctx, entry); err != nil || entry.Text == "" {
		return err
	}
	return v.embed(ctx, []*plugin.Entry{entry})
}

func (v *vector) Search(ctx context.Context, owners []plugin.Owner, query string, limit int) ([]plugin.Entry, error) {
	if query == "" {
		return v.projection.Search(ctx, owners, query, limit)
	}
	entries, err := v.latest(owners)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	asked, err := v.client.Embed(ctx, []string{query})
	if err != nil {
		return nil, err
	}
	if err := v.fillIn(ctx, entries, len(asked[0])); err != nil {
		return nil, err
	}
	scores := make([]float64, len(entries))
	for i := range entries {
		scores[i] = embedding.Cosine(asked[0], entries[i].Embedding.Vector)
	}
	return best(entries, scores, limit, func(score float64) bool { return score >= v.minScore }), nil
}

// fillIn embeds the entries that another back end or model saved. It logs them, so that no replica or rebuild does it again.
func (v *vector) fillIn(ctx context.Context, entries []plugin.Entry, dimensions int) error {
	var lacking []*plugin.Entry
	for i := range entries {
		if has := entries[i].Embedding; has.Model != v.client.Model() || len(has.Vector) != dimensions {
			lacking = append(lacking, &entries[i])
		}
	}
	for batch := range slices.Chunk(lacking, embeddedAtOnce) {
		if err := v.embed(ctx, batch); err != nil {
			return err
		}
		data, err := json.Marshal(batch)
		if err == nil {
			err = v.env.Emit(ctx, eventEmbedded, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *vector) embed(ctx context.Context, entries []*plugin.Entry) error {
	texts := make([]string, len(entries))
	for i, entry := range entries {
		texts[i] = searchable(entry)
	}
	vectors, err := v.client.Embed(ctx, texts)
	for i := range vectors {
		entries[i].Embedding = plugin.Embedding{Model: v.client.Model(), Vector: vectors[i]}
	}
	return err
}
