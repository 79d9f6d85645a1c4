package mcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reel/reel/pkg/plugin"
)

const (
	// connectTimeout allows for a launcher, such as npx, that first downloads the server.
	connectTimeout = 2 * time.Minute
	listTimeout    = 30 * time.Second
	// relist catches the changes that a server did not announce, or announced on a stream that was lost.
	relist                 = time.Minute
	minBackoff, maxBackoff = 100 * time.Millisecond, 10 * time.Second
)

var errNotStarted = errors.New("the plugin is not started")

// toolset keeps a link to the server and the catalog of its tools up to date.
type toolset struct {
	name     string
	settings settings
	log      *slog.Logger
	dialer   dialer

	catalog atomic.Pointer[catalog]
	state   atomic.Pointer[state]

	// lifecycle orders Start and Stop. cancel ends supervise, after which finished is closed.
	lifecycle sync.Mutex
	cancel    context.CancelFunc
	finished  chan struct{}
}

// state is the outcome of the latest attempt to connect: a link, or why there is none.
type state struct {
	link *link
	down error
	// retry is when the next attempt is due, if the server is down.
	retry time.Time
	// over is closed once there is a newer state.
	over chan struct{}
}

func (t *toolset) enter(next state) {
	next.over = make(chan struct{})
	close(t.state.Swap(&next).over)
}

// Tools keeps listing the last known tools while the server is down.
func (t *toolset) Tools() []plugin.ToolInfo { return t.catalog.Load().tools }

// Start connects and lists the tools. From then on the toolset reconnects by itself.
func (t *toolset) Start(ctx context.Context) error {
	t.lifecycle.Lock()
	defer t.lifecycle.Unlock()
	if t.cancel != nil {
		return nil
	}
	if err := t.awaitStop(ctx); err != nil {
		return err
	}
	l, err := t.connect(ctx)
	if err != nil {
		return err
	}
	running, cancel := context.WithCancel(context.Background())
	t.cancel, t.finished = cancel, make(chan struct{})
	go func() {
		defer close(t.finished)
		t.supervise(running, l)
	}()
	return nil
}

// Stop ends the session, and a server that Start ran. If ctx ends first, that goes on in the background.
func (t *toolset) Stop(ctx context.Context) error {
	t.lifecycle.Lock()
	defer t.lifecycle.Unlock()
	if t.cancel != nil {
		t.cancel()
		t.cancel = nil
	}
	return t.awaitStop(ctx)
}

func (t *toolset) awaitStop(ctx context.Context) error {
	if t.finished == nil {
		return nil
	}
	select {
	case <-t.finished:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *toolset) connect(ctx context.Context) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	l, err := t.dialer.dial(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the MCP server: %w", err)
	}
	if err := t.refresh(ctx, l); err != nil {
		l.session.Close()
		return nil, fmt.Errorf("cannot list the MCP server's tools: %w", err)
	}
	if missing := t.catalog.Load().missing; len(missing) > 0 {
		t.log.Warn("the config names tools that the MCP server does not have", "tools", missing)
	}
	t.enter(state{link: l})
	return l, nil
}

func (t *toolset) refresh(ctx context.Context, l *link) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	listed, err := l.list(ctx)
	if err != nil {
		return err
	}
	next, err := newCatalog(t.name, t.settings, listed)
	if err == nil {
		t.catalog.Store(next)
	}
	return err
}

// supervise replaces l whenever it is lost, until ctx ends.
func (t *toolset) supervise(ctx context.Context, l *link) {
	var closing sync.WaitGroup
	defer closing.Wait()
	defer t.enter(state{down: errNotStarted})
	for backoff := minBackoff; l != nil; {
		since, session := time.Now(), l.session
		t.watch(ctx, l)
		// Closing waits for the calls that a server may yet answer.
		closing.Go(func() { session.Close() })
		if time.Since(since) > maxBackoff {
			backoff = minBackoff
		}
		l, backoff = t.reconnect(ctx, backoff)
	}
}

// watch follows the server's list of tools until l is lost or ctx ends.
func (t *toolset) watch(ctx context.Context, l *link) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.alive.Done():
			t.log.Warn("lost the MCP server", "error", context.Cause(l.alive))
			return
		case <-l.changed:
		case <-time.After(relist):
		}
		if err := t.refresh(ctx, l); err != nil && ctx.Err() == nil {
			t.log.Warn("cannot list the MCP server's tools; keeping the last list", "error", err)
		}
	}
}

// reconnect returns a new link and the backoff that it reached, or nil once ctx ends.
func (t *toolset) reconnect(ctx context.Context, backoff time.Duration) (*link, time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return nil, backoff
		case <-time.After(backoff):
		}
		backoff = min(2*backoff, maxBackoff)
		l, err := t.connect(ctx)
		if err == nil || ctx.Err() != nil {
			return l, backoff
		}
		t.log.Warn("the MCP server is down", "error", err, "retry_in", backoff)
		t.enter(state{down: err, retry: time.Now().Add(backoff)})
	}
}
