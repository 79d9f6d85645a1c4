package memory

import (
	"maps"
	"slices"
	"sync"

	"github.com/reel/reel/pkg/plugin"
)

// store holds entries, and the checkpoint that they are good for. It is safe for concurrent use.
type store interface {
	checkpoint() (plugin.Checkpoint, error)
	// update is plugin.Projection's Apply.
	update(from, to plugin.Checkpoint, changes []change) error
	get(owner plugin.Owner, key string) (*plugin.Entry, error)
	list(owner plugin.Owner) ([]plugin.Entry, error)
	count(owner plugin.Owner) (int, error)
}

// change is what an event does to one entry.
type change struct {
	plugin.Entry
	// embedded says that it only brings an embedding.
	embedded bool
}

// over returns what becomes of an entry. Either may be nil, for none.
func (c *change) over(old *plugin.Entry) *plugin.Entry {
	switch {
	case c.embedded && (old == nil || old.Text != c.Text): // it was forgotten or replaced meanwhile
		return old
	case c.embedded:
		entry := *old
		entry.Embedding = c.Embedding
		return &entry
	case c.Text == "":
		return nil
	}
	return new(c.Entry)
}

// heapStore is a store in the process.
type heapStore struct {
	mu     sync.RWMutex
	at     plugin.Checkpoint
	owners map[plugin.Owner]map[string]plugin.Entry
}

func (s *heapStore) checkpoint() (plugin.Checkpoint, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.at, nil
}

func (s *heapStore) update(from, to plugin.Checkpoint, changes []change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.at != from {
		return nil
	}
	if s.at = to; to.Seq == 0 || s.owners == nil {
		s.owners = map[plugin.Owner]map[string]plugin.Entry{}
	}
	for _, c := range changes {
		if s.owners[c.Owner] == nil {
			s.owners[c.Owner] = map[string]plugin.Entry{}
		}
		if entry := c.over(s.find(c.Owner, c.Key)); entry != nil {
			s.owners[c.Owner][c.Key] = *entry
		} else if delete(s.owners[c.Owner], c.Key); len(s.owners[c.Owner]) == 0 {
			delete(s.owners, c.Owner)
		}
	}
	return nil
}

func (s *heapStore) find(owner plugin.Owner, key string) *plugin.Entry {
	if entry, ok := s.owners[owner][key]; ok {
		return &entry
	}
	return nil
}

func (s *heapStore) get(owner plugin.Owner, key string) (*plugin.Entry, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.find(owner, key), nil
}

func (s *heapStore) list(owner plugin.Owner) ([]plugin.Entry, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.owners[owner])), nil
}

func (s *heapStore) count(owner plugin.Owner) (int, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.owners[owner]), nil
}
