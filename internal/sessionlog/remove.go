package sessionlog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/pkg/events"
)

// removeTimeout allows for the server to rewrite a whole block of its store, as it does for each message that it overwrites.
const removeTimeout = time.Minute

func chunkSubject(id string) string { return "reel.chunk." + id }

// Purge removes the commits and chunks that an archive's stub stands for. Their bytes stay in the server's files until it compacts those.
func (l *Log) Purge(ctx context.Context, stub Commit) error {
	ctx, cancel := context.WithTimeout(ctx, removeTimeout)
	defer cancel()
	err := l.stream.Purge(ctx, jetstream.WithPurgeSubject(Subject(stub.SessionID)), jetstream.WithPurgeSequence(stub.Stream))
	if last := stub.Stub.Archive.Chunks; err == nil && last > 0 {
		err = l.chunks.Purge(ctx, jetstream.WithPurgeSubject(chunkSubject(stub.SessionID)), jetstream.WithPurgeSequence(last+1))
	}
	return err
}

// Overwrite is a Purge that leaves no bytes behind. No later call can reach them, but it costs a rewritten file for each message.
func (l *Log) Overwrite(ctx context.Context, stub Commit) error {
	return l.overwrite(ctx, stub, stub.Stub.Archive.Chunks, func(string) error { return nil })
}

// AppendTombstone ends a session, provided that last is still its last commit.
// It needs neither the session's archive nor an undamaged log, since no fault may stand in the way of an erasure.
func (l *Log) AppendTombstone(ctx context.Context, last Commit, actor string) error {
	commits, err := l.walk(ctx, last, 0)
	if err != nil {
		return err
	}
	var at Position
	stub := Stub{First: last.Stream}
	if len(commits) > 0 && commits[0].Archived() {
		stub, at.Head = Stub{First: commits[0].Stub.First, Emitters: commits[0].Stub.Emitters}, commits[0].Stub.Archive.Head
	} else if len(commits) > 0 {
		stub.First = commits[0].Stream
	}
	records, err := l.recordsOf(ctx, commits, &at)
	if _, damaged := errors.AsType[*events.CorruptError](err); err != nil && !damaged {
		return err
	}
	if stub.noteEmitters(records); at.Stream != last.Stream {
		stub.Emitters = []string{anyone}
		if head, err := l.headOf(ctx, last); err == nil {
			at.Head = head
		}
	}
	line, err := events.Seal(nil, &events.Event{
		SessionID: last.SessionID, Seq: max(at.Seq, 1) + 1, Time: time.Now().Truncate(time.Microsecond), Actor: actor, Input: true,
		Payload: &events.SessionErased{Previous: at.Hash},
	}, at.Hash)
	if err != nil {
		return err
	}
	return l.appendStub(last, events.Erased, stub, line)
}

// Scrub has the server overwrite and delete every commit and chunk before a tombstone.
// An archive's stub goes only after remove has dealt with its files, which nothing else names.
func (l *Log) Scrub(ctx context.Context, tombstone Commit, remove func(file string) error) error {
	if err := l.overwrite(ctx, tombstone, math.MaxUint64, remove); err != nil {
		return err
	}
	scrubbed, err := l.Scrubbed(ctx, tombstone.SessionID)
	if err == nil && !scrubbed {
		err = fmt.Errorf("the NATS server has messages of session %s that it cannot read, and so cannot overwrite", tombstone.SessionID)
	}
	return err
}

// overwrite destroys the commits before a stub, and its session's chunks through lastChunk. It first hands release the files of each earlier stub.
func (l *Log) overwrite(ctx context.Context, stub Commit, lastChunk uint64, release func(file string) error) error {
	for _, part := range []struct {
		stream  jetstream.Stream
		subject string
		through uint64
	}{{l.stream, Subject(stub.SessionID), stub.Stream - 1}, {l.chunks, chunkSubject(stub.SessionID), lastChunk}} {
		for {
			msg, err := part.stream.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(part.subject))
			if unreadable(err) || err == nil && msg.Sequence > part.through {
				break
			}
			if err != nil {
				return err
			}
			for _, held := range parseStub(msg.Header.Get(headerStub)).Files() {
				if err := release(held.File); err != nil {
					return err
				}
			}
			if err := secureDelete(ctx, part.stream, msg.Sequence); err != nil {
				return err
			}
		}
	}
	return nil
}

func secureDelete(ctx context.Context, stream jetstream.Stream, sequence uint64) error {
	ctx, cancel := context.WithTimeout(ctx, removeTimeout)
	defer cancel()
	return stream.SecureDeleteMsg(ctx, sequence)
}

// Scrubbed reports whether nothing but its tombstone is left of an erased session.
// It goes by the server's counts, since that also says that it has no message when it is stopping or cannot read one.
func (l *Log) Scrubbed(ctx context.Context, id string) (bool, error) {
	commits, err := l.count(ctx, id)
	if err != nil {
		return false, err
	}
	chunks, err := l.chunks.Info(ctx, jetstream.WithSubjectFilter(chunkSubject(id)))
	return err == nil && commits == 1 && len(chunks.State.Subjects) == 0, err
}
