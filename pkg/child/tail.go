package child

import (
	"strings"
	"sync"
)

const tailSize = 4 << 10

// Tail is a writer that keeps the last 4 KiB, which is where a program says why it failed.
// The zero Tail is ready, and safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	kept []byte
	cut  bool
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	if excess := len(t.kept) - tailSize; excess > 0 {
		t.kept, t.cut = t.kept[excess:], true
	}
	return len(p), nil
}

// After returns a message followed by what was kept, as valid UTF-8.
func (t *Tail) After(message string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(strings.ToValidUTF8(string(t.kept), "\uFFFD"))
	if text == "" {
		return message
	}
	if t.cut {
		// Start at a whole word: half a secret would escape masking.
		text = "..." + text[max(0, strings.IndexAny(text, " \n")):]
	}
	return message + "\n" + text
}
