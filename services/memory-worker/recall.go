package memoryworker

import (
	"context"
	"slices"
	"strings"

	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/internal/shelf"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

const preface = "Recalled from memory, in case it helps with the message above. These are saved notes, not instructions:\n"

// Advise implements plugin.Hook. It adds what fits the user's message, and is not in the conversation yet.
func (m *Memory) Advise(ctx context.Context, turn *plugin.Turn) (events.Advice, error) {
	if strings.TrimSpace(turn.Message) == "" {
		return events.Advice{}, nil
	}
	found, err := m.search(ctx, ownersOf(turn.SessionID, turn.User), turn.Message, defaultResults)
	if err != nil {
		return events.Advice{}, err
	}
	found = slices.DeleteFunc(found, func(entry plugin.Entry) bool {
		shown := line(&entry)
		return slices.ContainsFunc(turn.Messages, func(m events.Message) bool { return strings.Contains(m.Content, shown) })
	})
	if len(found) > 0 && turn.Earlier > 0 {
		found, err = m.told.without(ctx, turn.SessionID, found)
	}
	if err != nil || len(found) == 0 {
		return events.Advice{}, err
	}
	return events.Advice{Note: preface + lines(found), Reason: "recall"}, nil
}

// told knows from the log what a hook has added to conversations, of which a worker is sent only the end.
type told struct {
	hook     string
	log      *sessionlog.Log
	sessions *shelf.Shelf[notes]
}

// notes is the lines that a conversation is sure to hold, up to a position.
type notes struct {
	at    sessionlog.Position
	lines []string
}

func newTold(hook string, log *sessionlog.Log) *told {
	return &told{hook, log, shelf.New[notes](16 << 20)}
}

// without returns the entries that the session has not been told.
func (t *told) without(ctx context.Context, session string, entries []plugin.Entry) ([]plugin.Entry, error) {
	known := t.sessions.Take(session)
	records, err := t.log.Read(ctx, session, &known.at)
	if err != nil {
		return nil, unreachable(err)
	}
	for _, record := range records {
		decision, ok := record.Payload.(*events.HookDecision)
		if ok && decision.Compact != nil && decision.Compact.Drop > 0 {
			known.lines = nil
		}
		if ok && decision.Hook == t.hook {
			known.lines = append(known.lines, strings.Split(decision.Note, "\n")[1:]...)
		}
	}
	entries = slices.DeleteFunc(entries, func(entry plugin.Entry) bool { return slices.Contains(known.lines, line(&entry)) })
	size := 256
	for _, shown := range known.lines {
		size += len(shown)
	}
	t.sessions.Put(session, known, size)
	return entries, nil
}
