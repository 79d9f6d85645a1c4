package plugindir

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reel/reel/pkg/child"
)

// conn is one run of a plugin's process.
type conn struct {
	process *child.Process
	log     *slog.Logger
	// patience is how long the child has to show that it is alive.
	patience time.Duration
	// alive ends when the process has exited or is being killed, and its cause says why.
	alive context.Context
	kill  context.CancelCauseFunc
	// writing is held for the whole of a line.
	writing chan struct{}
	// answers counts the child's answers, each of which is a sign of life.
	answers atomic.Uint64

	mu     sync.Mutex
	lastID uint64
	open   map[string]*request // by id; nil once the process's output has ended
}

// request is one of ours that the child has not answered.
type request struct {
	id jsontext.Value
	// inbox has what the child says about it, in order. It is closed if the child ends first.
	inbox chan *message
	// forgotten is closed when nobody reads the inbox any more.
	forgotten chan struct{}
}

func spawn(program child.Program, log *slog.Logger, patience time.Duration) (_ *conn, err error) {
	c := &conn{log: log, patience: patience, writing: make(chan struct{}, 1), open: map[string]*request{}}
	c.alive, c.kill = context.WithCancelCause(context.Background())
	stdout := &lines{limit: maxMessage, each: c.receive, tooLong: func() {
		c.kill(fmt.Errorf("the plugin wrote a line of more than %d MiB", maxMessage>>20))
	}}
	stderr := &lines{
		limit:   maxLogLine,
		each:    func(line []byte) { log.Info("the plugin wrote to standard error", "line", string(line)) },
		tooLong: func() { log.Info("the plugin wrote a line to standard error that is too long to log") },
	}
	tail := &child.Tail{}
	if c.process, err = program.Start(stdout, io.MultiWriter(tail, stderr)); err != nil {
		c.kill(err)
		return nil, err
	}
	context.AfterFunc(c.alive, c.process.Terminate)
	go func() {
		status := "the plugin exited"
		if err := c.process.Wait(); err != nil {
			status += ": " + err.Error()
		}
		stdout.flush()
		stderr.flush()
		c.kill(errors.New(tail.After(status)))
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, r := range c.open {
			close(r.inbox)
		}
		c.open = nil
	}()
	return c, nil
}

// close kills the process, unless it has ended, and waits for it.
func (c *conn) close(cause error) {
	c.kill(cause)
	<-c.process.Done()
}

// receive passes a line of the child's to the request that it is about.
func (c *conn) receive(line []byte) {
	m, err := parseMessage(line)
	if err != nil {
		if len(line) > maxLogLine {
			line = []byte("(too long to log)") // half a secret would escape masking
		}
		c.log.Warn("the plugin printed a line that is no message", "line", string(line), "error", err)
		return
	}
	c.mu.Lock()
	r := c.open[string(m.Request)]
	if m.Method == "" {
		c.answers.Add(1)
		r = c.open[string(m.ID)]
		delete(c.open, string(m.ID))
	}
	c.mu.Unlock()
	if r != nil {
		select {
		case r.inbox <- m:
			return
		case <-r.forgotten:
		}
	}
	c.refuse(m)
}

// begin opens a request. It returns nil if the process has ended.
func (c *conn) begin() *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		return nil
	}
	c.lastID++
	r := &request{id: strconv.AppendUint(nil, c.lastID, 10), inbox: make(chan *message, 64), forgotten: make(chan struct{})}
	c.open[string(r.id)] = r
	return r
}

func (c *conn) forget(r *request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.open, string(r.id))
	close(r.forgotten)
}

// send writes a message. If it returns an error, the child has got none of it.
func (c *conn) send(ctx context.Context, m *message) error {
	line, err := m.line()
	if err != nil {
		return err
	}
	select {
	case c.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	case <-c.alive.Done():
		return context.Cause(c.alive)
	}
	// A line that has begun is finished, whatever becomes of ctx.
	reached := make(chan bool, 1)
	go func() {
		n, err := c.process.Stdin.Write(line)
		<-c.writing
		if err != nil {
			c.process.Stop(context.Background()) // nobody reads, and how it ends says more than a broken pipe does
			<-c.alive.Done()
		}
		reached <- n > 0
	}()
	select {
	case ok := <-reached:
		if !ok {
			return context.Cause(c.alive)
		}
	case <-ctx.Done():
	}
	return nil
}

// reply answers a request of the child's. One with no id wants no answer, so its error is logged.
func (c *conn) reply(to *message, result any, err error) {
	if len(to.ID) == 0 {
		if err != nil {
			c.log.Warn("the plugin's request failed", "method", to.Method, "error", err)
		}
		return
	}
	answer := &message{ID: to.ID}
	if err == nil {
		answer.Result, err = json.Marshal(result)
	}
	if err != nil {
		answer.Result = nil
		answer.Error, _ = json.Marshal(failureOf(err), jsontext.AllowInvalidUTF8(true))
	}
	_ = c.send(c.alive, answer) // if the child is gone, its requests say so
}

// refuse answers a request of the child's that belongs to none of ours. Late deltas and answers are dropped.
func (c *conn) refuse(m *message) {
	if m.Method != "" && m.Method != methodDelta {
		go c.reply(m, nil, errNoRequest)
	}
}
