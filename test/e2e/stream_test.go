//go:build unix

package e2e

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

// readDeltas reads a stream until its deltas spell the text.
func readDeltas(t *testing.T, stream *harness.Stream, text string) {
	t.Helper()
	got := ""
	for len(got) < len(text) {
		var delta protocol.Delta
		if frame := stream.Next(); frame.Name != "delta" || frame.ID != "" || json.Unmarshal([]byte(frame.Data), &delta) != nil {
			t.Fatalf("want a delta after %q, got %+v", got, frame)
		}
		got += delta.Text
	}
	equal(t, "the deltas", got, text)
}

func TestStreamHasPastEventsThenLiveOnes(t *testing.T) {
	gate := harness.NewGate(t)
	server := newSite(t, harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if r.Number == 1 {
			return harness.Obey(r)
		}
		return harness.Reply{Text: "one two\n\nthree", Pause: gate}
	})).Serve()
	server.Ask("s", "past")
	stream := server.Stream("s")
	frames := stream.Until(events.TypeTurnEnd)
	server.Send("s", "live")
	frames = append(frames, stream.Until(events.TypeModelRequest)...)
	readDeltas(t, stream, "one two\n\nthree")
	gate.Open()
	frames = append(frames, stream.Until(events.TypeTurnEnd)...)

	var want []harness.Frame
	for _, record := range server.Events("s") {
		want = append(want, harness.Frame{ID: fmt.Sprint(record.Seq), Data: string(record.Line)})
	}
	if !slices.Equal(frames, want) {
		t.Errorf("the stream is not the log:\n%v\n%v", frames, want)
	}
	equal(t, "the frame after Last-Event-ID", server.Stream("s", "Last-Event-ID: 7").Next(), want[7])
	equal(t, "the line after ?after", string(server.Get(fmt.Sprint("/v1/sessions/s/events?after=", len(want)-1)).Body), want[len(want)-1].Data+"\n")
	server.Stop() // open streams do not hold it up
}

// stammering cuts its first reply short once the gate opens.
func stammering(t *testing.T, gate *harness.Gate) *harness.Provider {
	return harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if r.Number == 1 {
			return harness.Reply{Text: "It is lost", Pause: gate, Cut: true}
		}
		return harness.Reply{Text: "It has shipped."}
	})
}

func TestStreamRetractsACutReply(t *testing.T) {
	gate := harness.NewGate(t)
	server := newSite(t, stammering(t, gate)).Serve()
	stream := server.Stream("s") // before the session exists
	server.Send("s", "where is it?")
	asked := stream.Until(events.TypeModelRequest)
	readDeltas(t, stream, "It is lost")
	gate.Open()
	retraction := harness.Frame{Name: "retract", Data: `{"seq":` + asked[len(asked)-1].ID + `}`}
	if frames := stream.Until(events.TypeRetry); !slices.Contains(frames, retraction) {
		t.Errorf("no retraction in %v", frames)
	}
	replied(t, server.Await("s"), "It has shipped.")
}

func TestRunStreamsAndVoidsACutReply(t *testing.T) {
	gate := harness.NewGate(t)
	run := newSite(t, stammering(t, gate)).Start("run", "where is it?")
	harness.Eventually(t, "the text appears", func() bool { return run.Stdout() == "It is lost" })
	gate.Open()
	result := run.Wait().Expect(0)
	equal(t, "the output", result.Stdout, "It is lost\nIt has shipped.\n")
	contains(t, result.Stderr, "attempt 1 failed", "void")
}
