//go:build unix

// Package chaos runs reel as a fleet of real processes, and holds it to its promises while they are
// killed, frozen, cut off, restarted and overloaded, and when its disk is damaged.
//
//	go test ./test/chaos                              the short form
//	go test ./test/chaos -run Chaos -v -long -seed 0  the long form, with a new seed and its timings
package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/gateway"
	"github.com/reel/reel/services/kernel"
	memoryworker "github.com/reel/reel/services/memory-worker"
	modelworker "github.com/reel/reel/services/model-worker"
	"github.com/reel/reel/services/recorder"
	"github.com/reel/reel/services/replayer"
	toolworker "github.com/reel/reel/services/tool-worker"
	"github.com/reel/reel/test/harness"
)

var (
	seed = flag.Uint64("seed", 1, "seeds the order of starts and faults, their victims and the delays; 0 picks one")
	long = flag.Bool("long", false, "run the long form of the chaos test")
)

// services are those that a turn with a model and tools passes through, or that follow its log.
var services = []string{gateway.Name, kernel.Name, modelworker.Name, toolworker.Name, memoryworker.Name, recorder.Name, replayer.Name}

const pollEvery = 100 * time.Millisecond

func TestMain(m *testing.M) { harness.Main(m) }

// fleet is a NATS cluster and two replicas of each service.
type fleet struct {
	*cluster
	shop     *shop
	random   *rand.Rand
	replicas map[string][]*replica
}

// replica keeps its folder from one process to the next.
type replica struct {
	*harness.Process
	service, url string
	site         *harness.Site
	// proxy is a kernel's only way to NATS.
	proxy *proxy
	// api is that of the last process to be ready, which may since have died.
	api atomic.Pointer[harness.API]
}

// member is a replica or a NATS server.
type member interface {
	start()
	awaitReady()
	stop()
	Kill()
}

var pickSeed = sync.OnceFunc(func() {
	if *seed == 0 {
		*seed = rand.Uint64()
	}
})

// newFleet starts no process yet.
func newFleet(t *testing.T) *fleet {
	pickSeed()
	t.Logf("repeat with -seed %d", *seed)
	f := &fleet{cluster: newCluster(t), shop: newShop(t), random: rand.New(rand.NewPCG(*seed, 0)), replicas: map[string][]*replica{}}
	for _, service := range services {
		for range 2 {
			r := &replica{service: service, site: f.login(service), url: urlOf(f.addresses)}
			if node.NeedsConfig([]string{service}) {
				r.site.Write("reel.yaml", f.shop.config)
			}
			if service == kernel.Name {
				r.proxy = newProxy(t, f.addresses)
				r.url = urlOf(r.proxy.addresses)
			}
			f.replicas[service] = append(f.replicas[service], r)
		}
	}
	return f
}

// members returns every replica and server, in a seeded order.
func (f *fleet) members() (members []member) {
	for _, service := range services {
		for _, r := range f.replicas[service] {
			members = append(members, r)
		}
	}
	for _, s := range f.servers {
		members = append(members, s)
	}
	return shuffled(f.random, members)
}

func (f *fleet) start() {
	for _, m := range f.members() {
		m.start()
	}
	f.awaitWhole()
}

// awaitWhole waits until everything is ready, and both kernels have a share.
func (f *fleet) awaitWhole() {
	for _, m := range f.members() {
		m.awaitReady()
	}
	f.stream(sessionlog.Stream)
	harness.Eventually(f.t, "the kernels share the partitions", func() bool {
		a, b := f.replicas[kernel.Name][0].partitions(), f.replicas[kernel.Name][1].partitions()
		return a > 0 && b > 0 && a+b == protocol.Partitions
	})
}

// gateway returns the first or the second, by turns.
func (f *fleet) gateway(turn int) *harness.API { return f.replicas[gateway.Name][turn%2].api.Load() }

func (r *replica) start() {
	r.Process = r.site.Start("serve", r.service, "--nats", r.url, "--listen", "127.0.0.1:0")
}

func (r *replica) awaitReady() {
	server := r.Serving()
	server.AwaitReady()
	r.api.Store(&server.API)
}

func (r *replica) stop() { r.Stop() }

func (r *replica) partitions() int { return gauge(r.api.Load(), "reel_owned_partitions") }

// gauge returns a metric's value, or 0 if it has none yet.
func gauge(api *harness.API, name string) int {
	_, rest, _ := strings.Cut(string(api.Get("/metrics").Expect(http.StatusOK).Body), fmt.Sprintf("\n%s ", name))
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.Atoi(text)
	return value
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
