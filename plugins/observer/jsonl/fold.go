package jsonl

import (
	"bufio"
	"cmp"
	"os"
	"slices"

	"github.com/reel/reel/pkg/recording"
	"github.com/reel/reel/pkg/rolling"
)

// Which events are a session's last is known only later, and each must be on disk before it is acknowledged.
// So the tier with a tail appends them all, and from time to time folds the older ones into snapshots.

// keepFolded folds a file that has been closed, and the current one whenever it has doubled, which keeps the work linear.
func (s *sink) keepFolded(closed string) {
	if closed != "" {
		s.tryFold(closed)
	}
	if current := s.folder.Current(); s.tier.Tail > 0 && (current != s.folded || sizeOf(current) >= 2*s.foldedSize) {
		s.tryFold(current)
		s.folded, s.foldedSize = current, sizeOf(current)
	}
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// tryFold only warns, since the events are safe either way.
func (s *sink) tryFold(path string) {
	if err := s.fold(path); err != nil {
		s.log.Warn("cannot fold a recording, so it keeps more than its tail", "file", path, "error", err)
	}
}

// span locates a line in a file.
type span struct {
	offset int64
	size   int
}

// fold rewrites a file if its own header asks for a tail. One session at a time is in memory.
func (s *sink) fold(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var tier recording.Tier
	var sessions []string
	spans := map[string][]span{}
	for line, err := range rolling.Lines(file) {
		if err == nil && tier.Tail == 0 {
			if tier, err = recording.ParseHeader(line.Text); err == nil && tier.Tail > 0 {
				continue
			}
			return err
		}
		if err != nil {
			return err
		}
		if id := recording.SessionOf(line.Text); !line.Torn {
			if spans[id] == nil {
				sessions = append(sessions, id)
			}
			spans[id] = append(spans[id], span{line.Offset, len(line.Text)})
		}
	}
	header, err := tier.Header()
	if err != nil {
		return err
	}
	return s.folder.Replace(path, func(out *bufio.Writer) error {
		rolling.WriteLine(out, header)
		for _, id := range sessions {
			entries, err := readEntries(file, spans[id])
			if err == nil {
				err = writeFolded(out, id, entries, tier.Tail)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// readEntries returns a session's lines in order, less those that were delivered twice.
func readEntries(file *os.File, spans []span) ([]recording.Entry, error) {
	entries := make([]recording.Entry, len(spans))
	for i, at := range spans {
		line := make([]byte, at.size)
		_, err := file.ReadAt(line, at.offset)
		if err == nil {
			entries[i], err = recording.Decode(line)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(entries, func(a, b recording.Entry) int { return cmp.Compare(a.First(), b.First()) })
	var through uint64
	return slices.DeleteFunc(entries, func(e recording.Entry) bool {
		repeat := e.Seq <= through
		through = max(through, e.Seq)
		return repeat
	}), nil
}

// writeFolded writes a snapshot of each unbroken run before the tail, and then the tail.
func writeFolded(out *bufio.Writer, id string, entries []recording.Entry, tail int) error {
	var snapshots []*recording.Snapshot
	var kept [][]byte
	for i := range entries {
		switch e := &entries[i]; {
		case e.Snapshot != nil:
			snapshots = append(snapshots, e.Snapshot)
		case i >= len(entries)-tail:
			kept = append(kept, e.Line)
		default:
			if len(snapshots) == 0 || snapshots[len(snapshots)-1].Through+1 != e.Seq {
				snapshots = append(snapshots, &recording.Snapshot{})
			}
			snapshots[len(snapshots)-1].Add(&e.Event)
		}
	}
	for _, snapshot := range snapshots {
		line, err := snapshot.Line(id)
		if err != nil {
			return err
		}
		rolling.WriteLine(out, line)
	}
	for _, line := range kept {
		rolling.WriteLine(out, line)
	}
	return nil
}
