// Package crew runs short tasks on goroutines that have run one before. A new goroutine grows its
// stack several times on its way through JSON and HTTP, which cost a step about 7% of its CPU.
package crew

import (
	"sync"
	"time"
)

// linger is how long the crew outlives its last task.
const linger = time.Second

var (
	mu sync.Mutex
	// idle holds the waiting goroutines, the latest last: its stack is the likeliest to be warm.
	idle []chan func()
	// spare is how many of them have not been needed since the last dismissal.
	spare    int
	watching bool
)

// Go runs a task concurrently, like the go statement. It never waits for a free goroutine.
func Go(task func()) {
	mu.Lock()
	defer mu.Unlock()
	last := len(idle) - 1
	if last < 0 {
		go work(task)
		return
	}
	idle[last] <- task
	idle, spare = idle[:last], min(spare, last)
}

func work(task func()) {
	for next := make(chan func(), 1); task != nil; task = <-next {
		task()
		mu.Lock()
		if idle = append(idle, next); !watching {
			watching = true
			time.AfterFunc(linger/2, dismiss)
		}
		mu.Unlock()
	}
}

func dismiss() {
	mu.Lock()
	defer mu.Unlock()
	for _, next := range idle[:spare] {
		close(next)
	}
	idle = idle[spare:]
	if spare, watching = len(idle), len(idle) > 0; watching {
		time.AfterFunc(linger/2, dismiss)
	}
}
