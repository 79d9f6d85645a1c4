package natstest

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/bus"
)

// Fate is what becomes of a message that a client publishes.
type Fate int

// The fates of a message.
const (
	Pass Fate = iota
	Drop
	// CutBefore cuts the link, so that the server never gets the message.
	CutBefore
	// CutAfter lets the server have the message, and cuts the link before any answer.
	CutAfter
)

// Tap sees each message on its way to the server. It must not use the link's connection, or keep the body.
type Tap func(subject string, body []byte) Fate

// Link is a connection whose traffic a test controls. Like reel's own, it reconnects and buffers nothing meanwhile.
type Link struct {
	*bus.Bus
	server *Server
	tap    atomic.Pointer[Tap]
	// isolated holds the prefixes of the subjects that the link has to itself.
	isolated atomic.Pointer[[]string]

	mu   sync.Mutex
	cut  bool
	wire *wire
}

// Link returns a connection that closes with the test.
func (s *Server) Link(options ...nats.Option) *Link {
	s.t.Helper()
	l := &Link{server: s}
	conn, err := nats.Connect("", append([]nats.Option{
		nats.InProcessServer(l), nats.Timeout(Patience), nats.MaxReconnects(-1), nats.ReconnectBufSize(-1),
		nats.ReconnectWait(50 * time.Millisecond), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}, options...)...)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(conn.Close)
	if l.Bus, err = bus.New(conn); err != nil {
		s.t.Fatal(err)
	}
	return l
}

// Tap sets the link's tap.
func (l *Link) Tap(tap Tap) { l.tap.Store(&tap) }

// Isolate makes the link hear only itself on the subjects with these prefixes, and nobody else hear it there.
// It must come before their first use.
func (l *Link) Isolate(prefixes ...string) { l.isolated.Store(&prefixes) }

// private is what the server sees in front of an isolated subject. The client never sees it.
func (l *Link) private() string { return fmt.Sprintf("%p.", l) }

// Cut drops the connection with no goodbye, and keeps it down until Mend.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = true
	_ = l.wire.Close()
}

// Mend lets the client reconnect.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = false
}

// InProcessConn implements nats.InProcessConnProvider.
func (l *Link) InProcessConn() (net.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		return nil, net.ErrClosed
	}
	conn, err := l.server.InProcessConn()
	if err != nil {
		return nil, err
	}
	l.wire = &wire{Conn: conn, link: l, lines: bufio.NewReaderSize(conn, 32<<10)}
	return l.wire, nil
}

// wire splits what a client writes into protocol frames, for the tap to judge.
type wire struct {
	net.Conn
	link           *Link
	lines          *bufio.Reader
	unsent, unread []byte
	deaf           atomic.Bool
}

func (w *wire) Read(p []byte) (int, error) {
	for len(w.unread) == 0 {
		line, err := w.lines.ReadBytes('\n')
		if err != nil {
			return 0, err
		}
		if !w.deaf.Load() {
			w.unread = line
		}
		if w.link.isolated.Load() != nil {
			w.unread = bytes.Replace(w.unread, []byte("MSG "+w.link.private()), []byte("MSG "), 1)
		}
	}
	n := copy(p, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

func (w *wire) Write(p []byte) (int, error) {
	w.unsent = append(w.unsent, p...)
	for {
		frame, subject, body := nextFrame(w.unsent)
		if frame == nil {
			return len(p), nil
		}
		w.unsent = w.unsent[len(frame):]
		fate := Pass
		if tap := w.link.tap.Load(); tap != nil && subject != "" {
			fate = (*tap)(subject, body)
		}
		if isolated := w.link.isolated.Load(); isolated != nil {
			for _, prefix := range *isolated {
				frame = bytes.Replace(frame, []byte("UB "+prefix), []byte("UB "+w.link.private()+prefix), 1) // in SUB and PUB
			}
		}
		if err := w.send(frame, fate); err != nil {
			return 0, err
		}
	}
}

func (w *wire) send(frame []byte, fate Fate) (err error) {
	switch fate {
	case Pass:
		_, err = w.Conn.Write(frame)
	case CutAfter:
		w.deaf.Store(true)
		_, _ = w.Conn.Write(frame)
		_, _ = w.Conn.Write([]byte("PING\r\n")) // the server reads this only once it has handled the frame
		fallthrough
	case CutBefore:
		w.link.Cut()
		err = net.ErrClosed
	}
	return err
}

// nextFrame returns the first frame if it is whole, with its subject and body if it is a publish.
func nextFrame(data []byte) (frame []byte, subject string, body []byte) {
	line, _, whole := bytes.Cut(data, []byte("\r\n"))
	if !whole {
		return nil, "", nil
	}
	start, fields := len(line)+2, bytes.Fields(line)
	fromEnd := func(i int) int {
		n, _ := strconv.Atoi(string(fields[len(fields)-i]))
		return n
	}
	var headers int
	switch string(fields[0]) {
	case "HPUB":
		headers = fromEnd(2)
	case "PUB":
	default:
		return data[:start], "", nil
	}
	end := start + fromEnd(1)
	if len(data) < end+2 {
		return nil, "", nil
	}
	return data[:end+2], string(fields[1]), data[start+headers : end]
}
