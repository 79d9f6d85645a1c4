//go:build unix

package chaos

import (
	"io"
	"net"
	"sync"
	"testing"
)

// proxy stands between one process and every NATS server.
type proxy struct {
	// addresses stand in for the servers'.
	addresses []string

	// flow is held while the network is stalled.
	flow sync.RWMutex

	mu      sync.Mutex
	severed bool
	conns   []net.Conn
}

func newProxy(t *testing.T, servers []string) *proxy {
	p := &proxy{}
	t.Cleanup(p.sever)
	for _, server := range servers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		p.addresses = append(p.addresses, listener.Addr().String())
		go func() {
			for {
				client, err := listener.Accept()
				if err != nil {
					return
				}
				p.join(client, server)
			}
		}()
	}
	return p
}

func (p *proxy) join(client net.Conn, address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.severed {
		if server, err := net.Dial("tcp", address); err == nil {
			p.conns = append(p.conns, client, server)
			go p.pass(client, server)
			go p.pass(server, client)
			return
		}
	}
	_ = client.Close()
}

func (p *proxy) pass(to, from net.Conn) {
	_, _ = io.Copy(valve{to, &p.flow}, from)
	_ = to.Close()
}

// sever drops every connection, and refuses new ones until mend.
func (p *proxy) sever() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.severed, p.conns = true, nil
}

func (p *proxy) mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.severed = false
}

// stall holds every byte until resume, and tells neither end. So a stale kernel's commits arrive after its successor's.
func (p *proxy) stall() (resume func()) {
	p.flow.Lock()
	return p.flow.Unlock
}

// valve writes only while nobody holds its lock.
type valve struct {
	to   io.Writer
	flow *sync.RWMutex
}

func (v valve) Write(data []byte) (int, error) {
	v.flow.RLock()
	v.flow.RUnlock() //nolint:staticcheck // it only waits: a write that blocks must not hold up a stall
	return v.to.Write(data)
}
