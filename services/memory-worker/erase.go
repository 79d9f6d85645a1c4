package memoryworker

import (
	"context"
	"strconv"
	"strings"

	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/plugin"
)

// A back end cannot tell which session an entry came from, or what that entry replaced. So when a session
// with saves is erased, the back end is built again from what is left, just as a new replica would be.

// markOf returns a checkpoint's mark: its commit's, and where the log ended when the back end was last begun from nothing.
func markOf(commit sessionlog.Commit, builtAt uint64) string {
	return commit.Mark() + " " + strconv.FormatUint(builtAt, 10)
}

func parseMark(checkpoint plugin.Checkpoint) (commit string, builtAt uint64) {
	commit, number, _ := strings.Cut(checkpoint.Mark, " ")
	builtAt, _ = strconv.ParseUint(number, 10, 64) // without it, every tombstone counts
	return commit, builtAt
}

// spoils reports whether a commit erases a session whose saves the back end may have had.
func (f *follower) spoils(commit sessionlog.Commit) bool {
	return commit.Erased() && commit.Stream > f.builtAt && commit.Stub.Emitted(f.actors)
}

// condemned reports whether a rebuild must leave a commit out: its session has a tombstone, and it has yet to be overwritten.
func (f *follower) condemned(ctx context.Context, commit sessionlog.Commit) (bool, error) {
	if commit.Stream > f.builtAt {
		return false, nil
	}
	last, err := f.log.Glance(ctx, commit.SessionID)
	return last.Erased(), err
}
