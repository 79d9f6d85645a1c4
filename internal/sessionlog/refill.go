package sessionlog

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/pkg/events"
)

const (
	// refillBytes ends a page of commits from archives.
	refillBytes = 4 << 20
	// refillReads is how many archives are read at once.
	refillReads = 8
)

// Refill puts archived commits back where they were in the stream, so that a follower reads the log as if nothing had
// left it. A stub is stored before its commits go, so the stubs that lie ahead account for every gap. Until it meets
// a gap it does nothing. It is not safe for concurrent use.
type Refill struct {
	log *Log
	// scan visits the stream after a sequence, and returns where it ended.
	scan func(ctx context.Context, after uint64, visit func(Commit)) (uint64, error)
	// emitters, if set, leaves out the archives in which none of these actors has a custom event.
	emitters []string

	// reached is how far it has merged, and scanned how far it has looked for stubs.
	reached, scanned uint64
	// ahead holds the stubs whose sessions have yet to begin, in order of their first commits.
	ahead []span
	// removed is the furthest stub whose session has begun. Gaps before it are no sign of damage.
	removed uint64
	backlog backlog
}

// span is the part of the stream that a stub has taken commits from.
type span struct {
	id                string
	first, last, stub uint64
	wanted            bool
}

// Refill returns a Refill for a follower that has no right to make a consumer.
func (l *Log) Refill() *Refill { return &Refill{log: l, scan: l.scanSingly} }

// Merge takes the stream's commits in (after, through], and adds those that are archived. It may stop short, and says where.
func (r *Refill) Merge(ctx context.Context, after, through uint64, stored []Commit) (commits []Commit, reached uint64, err error) {
	if after < r.reached { // its follower has gone back
		r.Close()
	}
	if r.reached = after; uint64(len(stored)) == through-after {
		r.reached = through
		r.backlog.dropThrough(through)
		return stored, through, nil
	}
	if err := r.lookAhead(ctx); err != nil {
		return nil, after, err
	}
	for size := 0; r.reached < through && size < refillBytes; {
		var commit Commit
		end := through + 1
		if len(stored) > 0 {
			end = stored[0].Stream
		}
		if commit, err = r.next(ctx, end); err != nil {
			break
		}
		if commit.Stream == 0 && len(stored) == 0 {
			r.reached = through
			break
		}
		if size += len(commit.body); commit.Stream == 0 {
			commit, stored = stored[0], stored[1:]
		}
		commit.AfterRemoval = commit.Stream <= r.removed
		commits, r.reached = append(commits, commit), commit.Stream
	}
	if len(commits) > 0 {
		err = nil // the next call meets it again
	}
	return commits, r.reached, err
}

// lookAhead finds the stubs up to the end of the stream. A gap on the way may be a stub that a newer one has just replaced, so then it looks again.
func (r *Refill) lookAhead(ctx context.Context) error {
	for gaps := true; gaps; {
		var found []span
		var seen uint64
		from := max(r.scanned, r.reached)
		scanned, err := r.scan(ctx, from, func(c Commit) {
			if seen++; c.Stub != nil {
				found = append(found, span{c.SessionID, c.Stub.First, c.Previous, c.Stream, c.Archived() && (r.emitters == nil || c.Stub.Emitted(r.emitters))})
			}
		})
		if err != nil {
			return err
		}
		if r.scanned, gaps = scanned, seen < scanned-from; len(found) > 0 {
			r.ahead = append(r.ahead, found...)
			slices.SortFunc(r.ahead, func(a, b span) int { return cmp.Compare(a.first, b.first) })
		}
	}
	return nil
}

// next returns the first archived commit between where it has reached and end, or the zero Commit.
func (r *Refill) next(ctx context.Context, end uint64) (Commit, error) {
	r.backlog.dropThrough(r.reached)
	for end > r.reached+1 && len(r.ahead) > 0 && r.ahead[0].first < min(end, r.backlog.next()) {
		if err := r.open(ctx, end); err != nil {
			return Commit{}, err
		}
	}
	if r.backlog.next() >= end {
		return Commit{}, nil
	}
	return r.backlog.peek()
}

// open moves the commits of the next few sessions that begin before end to the backlog.
func (r *Refill) open(ctx context.Context, end uint64) error {
	var reads errgroup.Group
	var sessions [refillReads][]Commit
	n := 0
	for ; n < min(refillReads, len(r.ahead)) && r.ahead[n].first < end; n++ {
		if s, commits := r.ahead[n], &sessions[n]; s.wanted && s.last > r.reached {
			reads.Go(func() (err error) {
				*commits, err = r.log.commitsOf(ctx, s)
				return err
			})
		}
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	for i, s := range r.ahead[:n] {
		for _, commit := range sessions[i] {
			if err := r.backlog.add(commit); err != nil {
				return err
			}
		}
		r.removed = max(r.removed, s.stub)
	}
	r.ahead = r.ahead[n:]
	r.backlog.dropThrough(r.reached)
	return nil
}

// commitsOf reads a span's archive. One that is damaged gives a commit that says so, and holds up no other session.
func (l *Log) commitsOf(ctx context.Context, s span) (commits []Commit, _ error) {
	stub, err := l.At(ctx, s.stub)
	if err == nil && stub.Archived() {
		commits, err = l.unpack(ctx, stub)
	} else if err == nil {
		commits, err = l.moved(ctx, s.id, 0, s.stub)
	}
	if damage, ok := errors.AsType[*events.CorruptError](err); ok {
		return []Commit{{SessionID: s.id, Stream: s.last, Standing: stub.Standing, damage: damage}}, nil
	}
	if errors.Is(err, ErrErased) {
		return nil, nil
	}
	return commits, err
}

// Close frees what it holds. It can still be used.
func (r *Refill) Close() {
	r.backlog.close()
	*r = Refill{log: r.log, scan: r.scan, emitters: r.emitters}
}

// scanHeaders is a Refill's scan through a consumer.
func (l *Log) scanHeaders(ctx context.Context, after uint64, visit func(Commit)) (uint64, error) {
	end, err := l.End(ctx)
	cursor := l.Scan(after, true)
	defer cursor.Close()
	for err == nil && cursor.After < end {
		var commits []Commit
		var more bool
		commits, more, err = cursor.Next(ctx)
		for _, commit := range commits {
			visit(commit)
		}
		if err = cmp.Or(err, ctx.Err()); err == nil && !more && cursor.After < end { // a replica lags, or the last commit is damaged
			return l.scanSingly(ctx, cursor.After, visit)
		}
	}
	return cursor.After, err
}

// scanSingly is a Refill's scan through one request for each commit.
func (l *Log) scanSingly(ctx context.Context, after uint64, visit func(Commit)) (uint64, error) {
	end, err := l.End(ctx)
	for err == nil && after < end {
		var commit Commit
		if commit, err = l.following(ctx, everySubject, after); commit.Stream == 0 {
			break
		}
		visit(commit)
		after = commit.Stream
	}
	return after, err
}
