package shelf_test

import (
	"testing"

	"github.com/reel/reel/internal/shelf"
)

func TestAShelfKeepsTheLatestValuesThatFit(t *testing.T) {
	s := shelf.New[string](10)
	take := func(key, want string) {
		t.Helper()
		if got := s.Take(key); got != want {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
	s.Put("a", "old", 4)
	s.Put("b", "b", 4)
	s.Put("a", "new", 4) // a replaced value no longer counts
	s.Put("c", "c", 4)
	take("b", "")
	take("a", "new")
	take("a", "") // it is off the shelf while in use

	s.Put("d", "d", 6)
	take("c", "c")
	s.Put("huge", "huge", 100)
	take("d", "")
	take("huge", "huge")

	s.Put("e", "e", 1)
	s.Put("f", "f", 1)
	s.Drop(func(key string) bool { return key == "e" })
	take("e", "")
	take("f", "f")
}
