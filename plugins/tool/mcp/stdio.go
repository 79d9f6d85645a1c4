package mcp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reel/reel/pkg/child"
)

const maxLogLine = 64 << 10

var errLongLine = fmt.Errorf("the server sent a message of more than %d MiB", maxMessage>>20)

// stdioTransport runs a server for each connection. The SDK's own would leave the server's children
// running, give up at a stray line of output, and block for ever on a server that stops reading.
type stdioTransport struct {
	program child.Program
	log     *slog.Logger
}

type stdioConn struct {
	process *child.Process
	stdout  *io.PipeReader
	lines   *bufio.Reader
	log     *slog.Logger
	// writing is held for the whole of a message.
	writing chan struct{}
	// stop ends the server, and returns how it ended.
	stop func() error
}

func (t *stdioTransport) Connect(context.Context) (sdk.Connection, error) {
	stdout, toStdout := io.Pipe()
	stderr, toStderr := io.Pipe()
	tail := &child.Tail{}
	process, err := t.program.Start(toStdout, io.MultiWriter(tail, toStderr))
	if err != nil {
		return nil, err
	}
	exit := &exitError{}
	var background sync.WaitGroup
	background.Go(func() { logLines(t.log, stderr) })
	background.Go(func() {
		status := "the server exited"
		if err := process.Wait(); err != nil {
			status += ": " + err.Error()
		}
		exit.report = tail.After(status)
		toStdout.CloseWithError(exit)
		toStderr.Close()
	})
	return &stdioConn{
		process: process, stdout: stdout, lines: bufio.NewReaderSize(stdout, 64<<10), log: t.log,
		writing: make(chan struct{}, 1),
		stop: sync.OnceValue(func() error {
			process.Stop(context.Background())
			background.Wait()
			return exit
		}),
	}, nil
}

// exitError says how a server ended, and what it last wrote to standard error.
type exitError struct{ report string }

func (e *exitError) Error() string { return e.report }

func (c *stdioConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := readLine(c.lines, maxMessage)
		if err != nil {
			c.stdout.Close() // the SDK reads no more, which must not block the server's exit
			return nil, err
		}
		if message, err := jsonrpc.DecodeMessage(line); err == nil {
			return message, nil
		}
		if len(line) > 0 {
			c.log.Warn("MCP server printed a line that is no message", "line", loggable(line))
		}
	}
}

func (c *stdioConn) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	select {
	case c.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	d := deliveryOf(ctx)
	d.outstanding.Add(1)
	written := make(chan error, 1)
	go func() {
		_, err := c.process.Stdin.Write(append(line, '\n'))
		<-c.writing
		written <- err
	}()
	select {
	case err = <-written:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err == nil {
		return nil
	}
	d.outstanding.Add(-1)
	// Nobody is reading. How the server ended says more than a broken pipe does.
	return c.stop()
}

func (c *stdioConn) Close() error {
	_ = c.stop()
	return nil
}

func (c *stdioConn) SessionID() string { return "" }

func logLines(log *slog.Logger, stderr io.Reader) {
	lines := bufio.NewReader(stderr)
	for {
		line, err := readLine(lines, maxLogLine)
		if len(line) > 0 {
			log.Info("MCP server wrote to standard error", "line", loggable(line))
		}
		if err != nil && !errors.Is(err, errLongLine) {
			return
		}
	}
}

func loggable(line []byte) string { return string(line[:min(len(line), maxLogLine)]) }

// readLine returns a line without its ending, or errLongLine with as much as it has read.
func readLine(r *bufio.Reader, limit int) (line []byte, err error) {
	for more := true; more && err == nil; {
		var part []byte
		part, more, err = r.ReadLine()
		if line = append(line, part...); len(line) > limit {
			err = errLongLine
		}
	}
	return line, err
}
