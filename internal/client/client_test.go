package client

import (
	"context"
	"errors"
	"testing"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/natstest"
)

func TestMain(m *testing.M) { natstest.Main(m) }

func TestACommandDoesNotWaitOutAFullDisk(t *testing.T) {
	full := errors.New("no space left on device")
	c := &Client{Bus: natstest.Start(t).Connect(), StoreFault: func() error { return full }}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if _, err := c.Do(ctx, api.Command{SessionID: "s"}); !errors.Is(err, full) || ctx.Err() != nil {
		t.Errorf("got %v, and of its patience %v", err, ctx.Err())
	}
}
