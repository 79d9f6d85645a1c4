package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/reel/reel/pkg/protocol"
)

// silence is how long a stream may send nothing before it is taken for dead. A gateway sends something every 2 s.
const silence = 20 * time.Second

// message is a server-sent event. One with no data is a sign of life, as each new connection begins with.
type message struct {
	name string
	data []byte
}

// listen yields a stream's messages, and resumes it whenever it is cut, until it yields an error.
func (c *Client) listen(ctx context.Context, call *call) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		call.header.Set("Accept", "text/event-stream")
		for retry := c.newRetry(); ; {
			heard := 0
			err := c.listenOnce(ctx, call, func(m message) bool {
				heard++
				return yield(m, nil)
			})
			if err == nil {
				return
			}
			if heard > 1 { // it worked, so this is a new outage
				retry = c.newRetry()
			}
			if err := retry.pause(ctx, err); err != nil {
				yield(message{}, err)
				return
			}
		}
	}
}

var errCut = errors.New("the stream was cut")

// listenOnce reads one connection, and notes in the call how far it got. It returns nil if use has had enough.
func (c *Client) listenOnce(ctx context.Context, call *call, use func(message) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(2*silence, cancel) // a gateway may take 20 s to refuse
	defer watchdog.Stop()
	body, err := c.open(ctx, call)
	if err != nil {
		return err
	}
	defer body.Close()
	watchdog.Stop()
	lines := bufio.NewReader(&watched{body, watchdog})
	for m, id := (message{}), ""; use(m); {
		if m, id, err = readMessage(lines); err != nil {
			return errCut
		}
		if id != "" {
			call.header.Set("Last-Event-ID", id)
		}
		if verdict := (protocol.Verdict{}); m.name == "error" && json.Unmarshal(m.data, &verdict) == nil && verdict.Error != nil {
			return verdict.Error
		}
	}
	return nil
}

// readMessage reads an event as a gateway writes it, with its data on one line.
func readMessage(lines *bufio.Reader) (m message, id string, err error) {
	for {
		line, err := lines.ReadBytes('\n')
		if line = bytes.TrimSpace(line); err != nil || len(line) == 0 {
			return m, id, err
		}
		switch field, value, _ := bytes.Cut(line, []byte(": ")); string(field) {
		case "id":
			id = string(value)
		case "event":
			m.name = string(value)
		case "data":
			m.data = value
		}
	}
}

// watched runs a watchdog during each read, and not while the caller is busy with a message.
type watched struct {
	io.Reader
	watchdog *time.Timer
}

func (w *watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(silence)
	defer w.watchdog.Stop()
	return w.Reader.Read(p)
}
