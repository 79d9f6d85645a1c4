package client

import (
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/plugin"
)

func TestAnErasureWaitsOnlyForWhatErasesAndLags(t *testing.T) {
	const end = 900
	observer := func(name string, erases bool) *presence.Worker {
		return &presence.Worker{Kind: plugin.KindObserver, Name: name, Erases: erases}
	}
	behind := laggards([]presence.Service{
		{Name: "recorder", Host: "a", Clean: new(uint64(end)), Feeds: map[string]presence.Feed{"done": {Through: end}, "slow": {Through: 7}}},
		{Name: "recorder", Host: "b", Clean: new(uint64(1)), Feeds: map[string]presence.Feed{"done": {Through: 3}}},
	}, []*presence.Worker{observer("done", true), observer("metrics", false), observer("slow", true)}, end)
	if len(behind) != 2 || behind[0].name != "the recorder on b" || behind[1].name != `observer "slow"` {
		t.Fatalf("it waits for %+v", behind)
	}
	for i, want := range []string{"commit 1 of 900", "commit 7 of 900"} {
		if behind[i].overdue(time.Minute, time.Minute, end) != nil {
			t.Errorf("it gives up on %s too soon", behind[i].name)
		}
		if err := behind[i].overdue(time.Minute+1, time.Minute, end); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("of %s, it says %v", behind[i].name, err)
		}
	}
}
