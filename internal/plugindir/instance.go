package plugindir

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/pkg/child"
	"github.com/reel/reel/pkg/plugin"
)

const (
	startTimeout = 30 * time.Second
	// patience is how long a child has to answer "ping" or "stop".
	patience = 5 * time.Second
	// The pause before a restart doubles, and is reset by a run that lasts for steady.
	firstPause, maxPause, steady = 100 * time.Millisecond, 10 * time.Second, 30 * time.Second
)

var errStopped = errors.New("the plugin is not running")

// instance keeps one process running, from Start to Stop.
type instance struct {
	manifest plugin.Manifest
	program  child.Program
	env      plugin.Env
	settings jsontext.Value
	patience time.Duration

	current     atomic.Pointer[run]
	stop        context.CancelFunc
	supervising sync.WaitGroup
}

// run is one try at running the process.
type run struct {
	// conn is nil if the try failed, and problem says why.
	conn    *conn
	problem error
	// catalog is the latest that the plugin has described.
	catalog catalog
	// replaced is closed once a later run is the current one.
	replaced chan struct{}
}

func newInstance(manifest plugin.Manifest, program child.Program, env plugin.Env, settings jsontext.Value) *instance {
	if len(settings) == 0 {
		settings = jsontext.Value("{}")
	}
	i := &instance{manifest: manifest, program: program, env: env, settings: settings, patience: patience, stop: func() {}}
	i.current.Store(&run{problem: errStopped, replaced: make(chan struct{})})
	return i
}

// Start implements plugin.Starter.
func (i *instance) Start(ctx context.Context) error {
	r := i.launch(ctx)
	if r.problem == nil {
		ctx, i.stop = context.WithCancel(context.Background())
		i.supervising.Go(func() { i.supervise(ctx, r) })
	}
	return r.problem
}

// Stop implements plugin.Stopper.
func (i *instance) Stop(ctx context.Context) error {
	i.stop()
	i.supervising.Wait()
	c := i.current.Load().conn
	if i.replace(&run{problem: errStopped}); c == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, i.patience)
	defer cancel()
	_ = c.ask(ctx, methodStop, struct{}{}, nil, nil) // to exit, or not to know the method, is as good as an answer
	c.process.Stop(ctx)
	return nil
}

// launch starts the process, and makes the outcome the current run.
func (i *instance) launch(ctx context.Context) *run {
	c, err := spawn(i.program, i.env.Log, i.patience)
	if err != nil {
		return i.replace(&run{problem: err})
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	described, err := i.greet(ctx, c)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New(`the plugin did not answer "start" in time (does it flush its output after each line?)`)
	}
	if err != nil {
		c.close(err)
		return i.replace(&run{problem: err})
	}
	return i.replace(&run{conn: c, catalog: described})
}

func (i *instance) replace(next *run) *run {
	if next.replaced = make(chan struct{}); next.conn == nil {
		next.catalog = i.current.Load().catalog // agents keep their tools while it is down
	}
	close(i.current.Swap(next).replaced)
	return next
}

// supervise starts the process again whenever it ends, until ctx does.
func (i *instance) supervise(ctx context.Context, r *run) {
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		problem, began := r.problem, time.Now()
		if c := r.conn; c != nil {
			select {
			case <-c.alive.Done():
			case <-ctx.Done():
				return
			}
			problem = context.Cause(c.alive)
			c.close(problem)
		}
		if time.Since(began) >= steady {
			pause = firstPause
		}
		i.env.Log.Warn("the plugin's process will be restarted", "error", problem, "retry_in", pause)
		if !bus.Sleep(ctx, pause) {
			return
		}
		r = i.launch(ctx)
	}
}

// running returns a run that can take a request. It waits for a restart, but not once one has failed.
func (i *instance) running(ctx context.Context) (*run, error) {
	for {
		r := i.current.Load()
		switch {
		case r.conn == nil:
			return nil, notRun(fmt.Errorf("%s is down: %w", i.env.Name, r.problem))
		case r.conn.alive.Err() == nil:
			return r, nil
		}
		select {
		case <-r.replaced:
		case <-ctx.Done():
			return nil, notRun(ctx.Err())
		}
	}
}
