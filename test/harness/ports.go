package harness

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// By default, neither Linux nor macOS gives these ports to a listener on port 0, or to the near end of a connection.
const firstPort, ports = 20_000, 10_000

// FreePort returns a loopback port that stays free until the test ends, for a server that must be
// told its port, or come back on it. The test holds the UDP port of that number, which keeps every other test off it.
func FreePort(t testing.TB) int {
	t.Helper()
	var err error
	for range ports {
		port := firstPort + rand.IntN(ports)
		var claim net.PacketConn
		if claim, err = net.ListenPacket("udp", loopback(port)); err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() })
		var trial net.Listener
		if trial, err = net.Listen("tcp", loopback(port)); err == nil {
			must(t, trial.Close())
			return port
		}
	}
	t.Fatal("no port is free:", err)
	return 0
}

// FreeAddresses returns the addresses of n ports from FreePort.
func FreeAddresses(t testing.TB, n int) (addresses []string) {
	t.Helper()
	for range n {
		addresses = append(addresses, loopback(FreePort(t)))
	}
	return addresses
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
