package sessionlog

import (
	"bufio"
	"context"
	"errors"
	"os"

	"github.com/reel/reel/pkg/events"
)

// Spool is a copy of the whole log in a nameless file, for a command that reads every session.
// One pass in stream order is several times quicker than following each session's links.
type Spool struct {
	log      *Log
	file     *os.File
	counts   map[string]uint64
	sessions map[string][]spooled
}

// spooled is a commit whose body is in the file.
type spooled struct {
	Commit
	offset int64
	size   int
}

// Spool copies the log as it is now.
func (l *Log) Spool(ctx context.Context) (_ *Spool, err error) {
	s := &Spool{log: l, sessions: map[string][]spooled{}}
	if s.counts, err = l.counts(ctx); err != nil {
		return nil, err
	}
	if s.file, err = os.CreateTemp("", "reel"); err != nil {
		return nil, err
	}
	_ = os.Remove(s.file.Name())
	if err := s.fill(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Spool) fill(ctx context.Context) error {
	end, err := s.log.End(ctx)
	cursor, out := s.log.Scan(0, false), bufio.NewWriterSize(s.file, 1<<20)
	defer cursor.Close()
	var offset int64
	for more := true; more && err == nil && cursor.After < end; err = errors.Join(err, ctx.Err()) {
		var commits []Commit
		commits, more, err = cursor.Next(ctx)
		for _, commit := range commits {
			size, writeErr := out.Write(commit.body)
			if commit.body = nil; writeErr != nil {
				return writeErr
			}
			s.sessions[commit.SessionID] = append(s.sessions[commit.SessionID], spooled{commit, offset, size})
			offset += int64(size)
		}
	}
	return errors.Join(err, out.Flush())
}

// Read is Log.Read from a session's start. A session that is not whole here is read from the log, which can say what is wrong.
func (s *Spool) Read(ctx context.Context, id string) (records []events.Record, err error) {
	var at Position
	commits := s.sessions[id]
	for i := 0; i < len(commits) && err == nil; i++ {
		commit := commits[i].Commit
		commit.body = make([]byte, commits[i].size)
		if _, err = s.file.ReadAt(commit.body, commits[i].offset); err == nil {
			var more []events.Record
			more, err = s.log.Records(ctx, commit, &at)
			records = append(records, more...)
		}
	}
	if err != nil || len(commits) == 0 || uint64(len(commits)) < s.counts[Subject(id)] {
		return s.log.Read(ctx, id, &Position{})
	}
	return records, nil
}

// Close frees the copy.
func (s *Spool) Close() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name()) // where an open file cannot be removed
}
