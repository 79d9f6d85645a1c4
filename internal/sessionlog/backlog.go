package sessionlog

import (
	"bytes"
	"container/heap"
	"math"

	"github.com/reel/reel/internal/collate"
)

// backlogBytes is how much of a backlog stays in memory. It needs more only when many long-lived sessions overlap.
const backlogBytes = 64 << 20

// backlog holds archived commits until a follower reaches their place in the stream.
type backlog struct {
	queue queue
	// held counts the bytes in memory, and spilled those in the file, which has no name.
	held    int
	spilled int64
	file    *collate.Temp
}

// waiting is a commit whose body is in the file, if it has a size.
type waiting struct {
	Commit
	offset int64
	size   int
}

func (b *backlog) add(commit Commit) (err error) {
	if b.held+len(commit.body) <= backlogBytes {
		commit.body = bytes.Clone(commit.body) // or it would keep its whole archive in memory
		b.held += len(commit.body)
		heap.Push(&b.queue, &waiting{Commit: commit})
		return nil
	}
	if b.file == nil {
		if b.file, err = collate.NewTemp(); err != nil {
			return err
		}
	}
	size, err := b.file.WriteAt(commit.body, b.spilled)
	if commit.body = nil; err == nil {
		heap.Push(&b.queue, &waiting{commit, b.spilled, size})
		b.spilled += int64(size)
	}
	return err
}

// next returns the stream sequence of the first commit, or the largest number if there is none.
func (b *backlog) next() uint64 {
	if len(b.queue) == 0 {
		return math.MaxUint64
	}
	return b.queue[0].Stream
}

// peek returns the first commit.
func (b *backlog) peek() (commit Commit, err error) {
	first := b.queue[0]
	if commit = first.Commit; first.size > 0 {
		commit.body = make([]byte, first.size)
		_, err = b.file.ReadAt(commit.body, first.offset)
	}
	return commit, err
}

func (b *backlog) dropThrough(stream uint64) {
	for b.next() <= stream {
		b.held -= len(heap.Pop(&b.queue).(*waiting).body)
	}
	if len(b.queue) == 0 {
		b.close()
	}
}

func (b *backlog) close() {
	if b.file != nil {
		_ = b.file.Close()
	}
	*b = backlog{}
}

// queue is a heap.Interface, by stream sequence.
type queue []*waiting

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i].Stream < (*q)[j].Stream }
func (q *queue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(w any)         { *q = append(*q, w.(*waiting)) }

func (q *queue) Pop() any {
	end := len(*q) - 1
	last := (*q)[end]
	(*q)[end], *q = nil, (*q)[:end]
	return last
}
