package completions

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func logged(seq, cause uint64, payload events.Payload) client.Update {
	return client.Update{Event: &events.Record{Seq: seq, Cause: cause, Payload: payload}}
}

func delta(seq uint64, text string) client.Update {
	return client.Update{Delta: &protocol.Delta{Seq: seq, Text: text}}
}

// Whatever attempts fail and wherever the client reconnects, it ends with the exact text or with an error.
func TestAClientGetsTheTextOnceOrAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var updates []client.Update
		var said []string
		faithful := true
		for step := range uint64(rapid.IntRange(1, 3).Draw(t, "steps")) {
			seq, text := 2*step+1, rapid.StringMatching(`[aé]{1,4}`).Draw(t, "text")
			updates, said = append(updates, logged(seq, 0, &events.ModelRequest{})), append(said, text)
			for _, attempt := range rapid.SliceOfN(rapid.StringMatching(`[aé]{1,3}`), 0, 2).Draw(t, "attempts") {
				updates, faithful = append(updates, delta(seq, attempt), client.Update{Retract: seq}), faithful && strings.HasPrefix(text, attempt)
			}
			for _, letter := range text {
				updates = append(updates, delta(seq, string(letter)))
			}
			updates = append(updates, logged(seq+1, seq, &events.ModelResponse{Text: text}))
		}

		var shown string
		var failed error
		take := func(chunk *ChatChunk, err error) {
			if failed == nil && chunk != nil {
				shown += chunk.Choices[0].Delta.Content
			} else if failed == nil {
				failed = err
			}
		}
		stream, cut := NewStream("s", "a"), rapid.IntRange(0, len(updates)).Draw(t, "cut")
		for _, update := range updates[:cut] {
			take(stream.Next(update))
		}
		stream, err := Resume(stream.ID(), "a")
		if err != nil {
			t.Fatal(err)
		}
		for _, update := range updates {
			if update.Event != nil { // a late follower gets no deltas
				take(stream.Next(update))
			}
		}
		take(stream.Last(&protocol.Turn{}))
		if want := strings.Join(said, "\n\n"); failed == nil && shown != want || failed != nil && faithful {
			t.Fatalf("got %q and %v, want %q", shown, failed, want)
		}
	})
}

func TestDraftsAreNotStreamed(t *testing.T) {
	stream := NewStream("s", "a")
	for _, update := range []client.Update{
		logged(1, 0, &events.Agent{Strategy: events.Strategy{Use: "reflect"}}), logged(2, 0, &events.ModelRequest{}),
		delta(2, "draft"), logged(3, 2, &events.ModelResponse{Text: "draft"}),
	} {
		if chunk, err := stream.Next(update); chunk != nil || err != nil {
			t.Fatalf("got %+v, %v", chunk, err)
		}
	}
	if chunk, err := stream.Last(&protocol.Turn{Reply: "final"}); err != nil || chunk.Choices[0].Delta.Content != "final" {
		t.Errorf("got %+v, %v", chunk, err)
	}
}

func FuzzResume(f *testing.F) {
	f.Add("chat-1.7-ab12.0-0")
	f.Fuzz(func(t *testing.T, id string) {
		if stream, err := Resume(id, "a"); err == nil {
			if _, _ = stream.Next(client.Update{}); stream.ID() != id {
				t.Errorf("%q became %q", id, stream.ID())
			}
		}
	})
}

func TestOtherReasoningIsLeftOut(t *testing.T) {
	stream, thought := NewStream("s", "a"), delta(1, "")
	thought.Delta.Reasoning = "Hm."
	var got ChunkDelta
	for _, update := range []client.Update{
		logged(1, 0, &events.ModelRequest{}), thought, {Retract: 1}, logged(2, 1, &events.ModelResponse{Reasoning: "Let me see.", Text: "Yes."}),
	} {
		if chunk, err := stream.Next(update); err != nil {
			t.Fatal(err)
		} else if chunk != nil {
			got.Content, got.Reasoning = got.Content+chunk.Choices[0].Delta.Content, got.Reasoning+chunk.Choices[0].Delta.Reasoning
		}
	}
	if got != (ChunkDelta{Content: "Yes.", Reasoning: "Hm."}) {
		t.Errorf("got %+v", got)
	}
}

func TestAStreamResumesOnlyUnderItsOwnModel(t *testing.T) {
	for model, refused := range map[string]bool{"a": false, "b": true} {
		stream, _ := Resume(NewStream("s", "a").ID(), model)
		if _, err := stream.Next(logged(4, 3, &events.TurnStart{Agent: "a"})); protocol.Is(err, protocol.CodeInvalid) != refused {
			t.Errorf("as %s: got %v", model, err)
		}
	}
}
