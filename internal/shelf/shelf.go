// Package shelf keeps values between uses, up to a total size. A value is off the shelf while it is in use.
package shelf

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Shelf drops the values that have lain longest when it is over its size. It is safe for concurrent use.
type Shelf[V any] struct {
	mu          sync.Mutex
	items       *simplelru.LRU[string, item[V]]
	size, limit int
}

type item[V any] struct {
	value V
	size  int
}

// New returns a shelf for about limit bytes. It always keeps the latest value, however large.
func New[V any](limit int) *Shelf[V] {
	s := &Shelf[V]{limit: limit}
	s.items, _ = simplelru.NewLRU(math.MaxInt, func(_ string, gone item[V]) { s.size -= gone.size })
	return s
}

// Take removes and returns a value, or returns the zero value.
func (s *Shelf[V]) Take(key string) V {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, _ := s.items.Peek(key)
	s.items.Remove(key)
	return found.value
}

// Drop removes the values whose keys match.
func (s *Shelf[V]) Drop(match func(key string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range s.items.Keys() {
		if match(key) {
			s.items.Remove(key)
		}
	}
}

// Put stores a value of the given size.
func (s *Shelf[V]) Put(key string, value V, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items.Remove(key)
	s.items.Add(key, item[V]{value, size})
	for s.size += size; s.size > s.limit && s.items.Len() > 1; {
		s.items.RemoveOldest()
	}
}
