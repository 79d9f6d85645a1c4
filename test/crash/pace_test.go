package crash

import (
	"hash/crc32"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	turnstile sync.Mutex
	running   atomic.Int32
)

// sample skips all but one trial in six under -short, and the same ones each time.
func sample(t *testing.T) {
	if testing.Short() && crc32.ChecksumIEEE([]byte(t.Name()))%6 != 0 {
		t.Skip("-short crashes at a sample of the boundaries")
	}
}

// pace holds a trial back until the machine has time for it. Trials mostly wait, so many fit at once,
// but too many on a busy machine would starve every kernel of its heartbeats.
func pace(t *testing.T) {
	turnstile.Lock()
	defer turnstile.Unlock()
	const always, nap, naps = 4, 10 * time.Millisecond, 10
	for running.Load() >= always {
		start := time.Now()
		for range naps {
			time.Sleep(nap)
		}
		if time.Since(start) < naps*nap*5/4 {
			break
		}
	}
	running.Add(1)
	t.Cleanup(func() { running.Add(-1) })
}
