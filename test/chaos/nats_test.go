//go:build unix

package chaos

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/test/harness"
)

const password = "password-for-the-tests"

// natsConfig is deploy/nats/nats.conf without TLS. With no_advertise, a client behind a proxy learns no way around it.
const natsConfig = `
server_name: %q
listen: %q
http: %q
lame_duck_grace_period: 1s
lame_duck_duration: 30s
jetstream {store_dir: data, sync_interval: always}
cluster {name: reel, listen: %q, routes: ["nats://%s"], no_advertise: true}
include "accounts.conf"
`

// cluster is three NATS servers, with the accounts that reel ships.
type cluster struct {
	t       *testing.T
	servers []*server
	// addresses are where clients connect.
	addresses []string
	admin     jetstream.JetStream
}

// server keeps its addresses and its disk from one process to the next.
type server struct {
	*harness.Process
	t       *testing.T
	name    string
	site    *harness.Site
	monitor harness.API
}

// newCluster starts no server yet.
func newCluster(t *testing.T) *cluster {
	const n = 3
	free := harness.FreeAddresses(t, 3*n)
	c := &cluster{t: t, addresses: free[:n]}
	routes, monitors := free[n:2*n], free[2*n:]
	for i := range n {
		s := &server{t: t, name: fmt.Sprint("nats-", i), site: harness.NewSite(t), monitor: harness.NewAPI(t, "http://"+monitors[i])}
		s.site.Write("nats.conf", fmt.Sprintf(natsConfig, s.name, c.addresses[i], monitors[i], routes[i], strings.Join(routes, `", "nats://`)))
		for _, file := range []string{"accounts.conf", "teams.conf"} {
			text, err := os.ReadFile(filepath.Join(testenv.Root(), "deploy/nats", file))
			must(t, err)
			s.site.Write(file, string(text))
			for _, variable := range regexp.MustCompile(`NATS_PASSWORD_\w+`).FindAllString(string(text), -1) {
				s.site.Env = append(s.site.Env, variable+"="+password)
			}
		}
		c.servers = append(c.servers, s)
	}
	conn, err := nats.Connect(urlOf(c.addresses), nats.UserInfo("admin", password), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(pollEvery))
	must(t, err)
	t.Cleanup(conn.Close)
	c.admin, err = jetstream.New(conn)
	must(t, err)
	return c
}

func urlOf(addresses []string) string { return "nats://" + strings.Join(addresses, ",nats://") }

// login returns a new site whose processes connect as a NATS user.
func (c *cluster) login(user string) *harness.Site {
	return harness.NewSite(c.t, "REEL_NATS_USER="+user, "REEL_NATS_PASSWORD="+password, "REEL_NATS="+urlOf(c.addresses))
}

// stream returns a stream's state once it has a leader, and every replica has caught up.
func (c *cluster) stream(name string) (info *jetstream.StreamInfo) {
	harness.Eventually(c.t, "the replicas of "+name+" are current", func() bool {
		stream, err := c.admin.Stream(c.t.Context(), name)
		if err != nil {
			return false
		}
		info = stream.CachedInfo()
		return info.Cluster.Leader != "" && !slices.ContainsFunc(info.Cluster.Replicas, func(p *jetstream.PeerInfo) bool { return !p.Current })
	})
	return info
}

// leader returns the index of the server that leads the log.
func (c *cluster) leader() int {
	name := c.stream(sessionlog.Stream).Cluster.Leader
	return slices.IndexFunc(c.servers, func(s *server) bool { return s.name == name })
}

// elect makes a server the log's leader, and so the one that answers reads.
func (c *cluster) elect(s *server) {
	harness.Eventually(c.t, s.name+" leads the log", func() bool {
		if c.servers[c.leader()] == s {
			return true
		}
		request := fmt.Appendf(nil, `{"placement": {"preferred": %q}}`, s.name)
		_, _ = c.admin.Conn().Request("$JS.API.STREAM.LEADER.STEPDOWN."+sessionlog.Stream, request, time.Second)
		return false
	})
}

func (s *server) start() {
	s.Process = s.site.StartCommand(exec.Command(harness.NATSBinary(s.t), "-c", "nats.conf", "--name", s.name))
}

func (s *server) awaitReady() {
	harness.Eventually(s.t, s.name+" is healthy", func() bool {
		if s.Exited() {
			s.t.Fatalf("%s has exited", s.name)
		}
		response, err := s.monitor.Try(s.t.Context(), http.MethodGet, "/healthz", "")
		return err == nil && response.Status == http.StatusOK
	})
}

// stop does as Kubernetes does with the manifests: lame duck mode, and then SIGTERM.
func (s *server) stop() {
	s.Signal(syscall.SIGUSR2)
	s.AwaitLog("lame duck", 1)
	s.Stop()
}
