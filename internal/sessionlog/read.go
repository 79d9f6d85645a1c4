package sessionlog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/pkg/events"
)

// Latest returns a session's last commit, or the zero Commit if it has none. The stream's leader answers, so it is never stale.
func (l *Log) Latest(ctx context.Context, id string) (Commit, error) {
	latest, err := l.Glance(ctx, id)
	if err != nil || latest.Stream != 0 {
		return latest, err
	}
	if stored, err := l.count(ctx, id); err != nil || stored == 0 {
		return latest, err
	}
	latest, err = l.Glance(ctx, id) // the session may have only just begun
	latest.lost = latest.Stream == 0
	return latest, err
}

// count returns how many commits the server has of a session, readable or not.
func (l *Log) count(ctx context.Context, id string) (uint64, error) {
	info, err := l.stream.Info(ctx, jetstream.WithSubjectFilter(Subject(id)))
	if err != nil {
		return 0, fmt.Errorf("cannot read session %s: %w", id, err)
	}
	return info.State.Subjects[Subject(id)], nil
}

// Glance is a quicker Latest, which takes a session whose last commit is damaged for a new one.
// That suits a writer, whom the fence would stop.
func (l *Log) Glance(ctx context.Context, id string) (Commit, error) {
	msg, err := l.stream.GetLastMsgForSubject(ctx, Subject(id))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Commit{SessionID: id}, nil
	}
	if err != nil {
		return Commit{}, fmt.Errorf("cannot read session %s: %w", id, err)
	}
	return newCommit(msg.Subject, msg.Sequence, msg.Header, msg.Data), nil
}

// Read returns a session's events after a position, verified, and moves the position past them.
// If the log is damaged it returns the events before the damage, with an *events.CorruptError.
// Of a session that is erased, it returns only the tombstone.
func (l *Log) Read(ctx context.Context, id string, at *Position) (records []events.Record, err error) {
	// A commit whose subject is damaged drops out of its session, and if it was the last, no link leads to it.
	var stored uint64
	if at.Stream == 0 {
		if stored, err = l.count(ctx, id); err != nil || stored == 0 {
			return nil, err
		}
	}
	latest, err := l.Latest(ctx, id)
	if err != nil {
		return nil, err
	}
	start := *at
	commits, err := l.walk(ctx, latest, at.Stream)
	if err == nil {
		records, err = l.readWalked(ctx, commits, latest, at)
	}
	if errors.Is(err, ErrErased) {
		*at = start
		return l.Read(ctx, id, at)
	}
	if err != nil || uint64(len(commits)) >= stored {
		return records, err
	}
	if lost, err := l.hasLost(ctx, id, commits); err != nil || !lost {
		return records, err
	}
	return records, lostCommit(id, at)
}

// hasLost reports whether the server really has more commits of a session than its links lead to.
// It may have counted some that a stub stands for, and that are on their way out.
func (l *Log) hasLost(ctx context.Context, id string, linked []Commit) (bool, error) {
	if len(linked) == 0 || !linked[0].replaces() {
		return true, nil
	}
	if first, err := l.following(ctx, Subject(id), 0); err != nil || first.Stream != linked[0].Stream {
		return false, err
	}
	stored, err := l.count(ctx, id)
	if err != nil {
		return false, err
	}
	latest, err := l.Glance(ctx, id)
	return stored > uint64(len(linked)) && latest.Stream == linked[len(linked)-1].Stream, err
}

func lostCommit(id string, after *Position) error {
	return &events.CorruptError{SessionID: id, Seq: after.Seq + 1, Reason: "the server cannot read the commit that holds it"}
}

// ReadTo is Read for a caller that already has the commit to stop at. If a tombstone has come since, it may return ErrErased.
func (l *Log) ReadTo(ctx context.Context, last Commit, at *Position) (records []events.Record, err error) {
	commits, err := l.walk(ctx, last, at.Stream)
	if err != nil {
		return nil, err
	}
	return l.readWalked(ctx, commits, last, at)
}

func (l *Log) readWalked(ctx context.Context, commits []Commit, last Commit, at *Position) (records []events.Record, err error) {
	if records, err = l.recordsOf(ctx, commits, at); err != nil {
		return records, err
	}
	if last.lost {
		return records, lostCommit(last.SessionID, at)
	}
	if at.Stream != last.Stream {
		return records, &events.CorruptError{SessionID: last.SessionID, Seq: at.Seq, Reason: "it is no longer in the stream"}
	}
	return records, nil
}

// recordsOf is Records for one commit after another.
func (l *Log) recordsOf(ctx context.Context, commits []Commit, at *Position) (records []events.Record, _ error) {
	for _, commit := range commits {
		more, err := l.Records(ctx, commit, at)
		if records = append(records, more...); err != nil {
			return records, err
		}
	}
	return records, nil
}

// walk returns the commits after one stream sequence up to last, oldest first. It follows the links
// backwards, since a read by sequence is cheap however scattered the session is. It goes no further than a stub.
func (l *Log) walk(ctx context.Context, last Commit, after uint64) ([]Commit, error) {
	if last.lost {
		return l.salvage(ctx, last.SessionID, after, math.MaxUint64)
	}
	if last.Stream <= after {
		return nil, nil
	}
	commits := []Commit{last}
	for commit := last; !commit.replaces() && commit.Previous > after && commit.Previous < commit.Stream; {
		msg, err := l.stream.GetMsg(ctx, commit.Previous)
		if unreadable(err) {
			if moved, err := l.moved(ctx, last.SessionID, after, last.Stream); err != nil || moved != nil {
				return moved, err
			}
			earlier, err := l.salvage(ctx, last.SessionID, after, commit.Previous)
			slices.Reverse(commits)
			return append(earlier, commits...), err
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read session %s: %w", last.SessionID, err)
		}
		commit = newCommit(msg.Subject, msg.Sequence, msg.Header, msg.Data)
		commits = append(commits, commit)
	}
	slices.Reverse(commits)
	return commits, nil
}

// salvage returns the commits up to a broken link, oldest first, so that the damage is reported at its own seq.
// It tries the broken one again, since a server that is shutting down also says that it has no such message.
func (l *Log) salvage(ctx context.Context, id string, after, broken uint64) (commits []Commit, _ error) {
	for {
		commit, err := l.following(ctx, Subject(id), after)
		if err != nil {
			return nil, fmt.Errorf("cannot read session %s: %w", id, err)
		}
		if commit.Stream == 0 || commit.Stream > broken {
			return commits, nil
		}
		commits, after = append(commits, commit), commit.Stream
	}
}

// following returns the first commit on a subject after a stream sequence, or the zero Commit.
func (l *Log) following(ctx context.Context, subject string, after uint64) (Commit, error) {
	return l.get(ctx, after+1, jetstream.WithGetMsgSubject(subject))
}

// unreadable reports whether the server answered that it has no such message, or none that passes its checksum.
func unreadable(err error) bool { return errors.Is(err, jetstream.ErrMsgNotFound) }
