// Package protocol defines what reel's processes say to each other over NATS.
// Bodies are JSON. docs/worker-protocol.md describes the part that workers speak.
//
// Everything that a worker hears is under reel.to.KIND.NAME, and everything that it says is under
// reel.from.KIND.NAME, so NATS permissions alone decide which plugins a team may serve.
package protocol

import (
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/reel/reel/pkg/plugin"
)

// Version is the worker protocol's version. It changes only when old workers could no longer take part.
const Version = 1

// Partitions is the number of groups that sessions are spread over, for kernels to share.
const Partitions = 64

// Partition returns a session's partition.
func Partition(sessionID string) int {
	return int(crc32.ChecksumIEEE([]byte(sessionID)) % Partitions)
}

// Address names a plugin instance.
type Address struct {
	Kind plugin.Kind
	Name string
}

// Everyone is the wildcard address, for subscriptions.
var Everyone = Address{"*", "*"}

// Sender returns the address in a subject under reel.from.
func Sender(subject string) Address {
	kind, rest, _ := strings.Cut(strings.TrimPrefix(subject, "reel.from."), ".")
	name, _, _ := strings.Cut(rest, ".")
	return Address{plugin.Kind(kind), name}
}

func (a Address) String() string { return string(a.Kind) + " " + strconv.Quote(a.Name) }

func (a Address) to() string   { return "reel.to." + string(a.Kind) + "." + a.Name }
func (a Address) from() string { return "reel.from." + string(a.Kind) + "." + a.Name }

// Work carries Work to one member of WorkQueue. The empty route is a fleet's.
func (a Address) Work(route string) string {
	if route == "" {
		route = "any"
	}
	return a.to() + ".work." + route
}

// Abort carries the Ref of a closed effect to every worker of the plugin.
func (a Address) Abort() string { return a.to() + ".abort" }

// Forget carries a Ref that names only a session, which was erased or waits for a person, to every worker of a model.
func (a Address) Forget() string { return a.to() + ".forget" }

// Answered carries the Ref of work whose capability call has its result, to every worker of the plugin.
func (a Address) Answered() string { return a.to() + ".answered" }

// Peek carries the Ref of a model request. The worker that runs it replies with an events.ModelPartial.
func (a Address) Peek() string { return a.to() + ".peek" }

// Beat carries a worker's Beat.
func (a Address) Beat() string { return a.from() + ".beat" }

// Report carries a Report to the kernel that owns a partition.
func (a Address) Report(partition int) string { return a.from() + "." + strconv.Itoa(partition) }

// Delta carries a model's Delta to whoever watches a session.
func (a Address) Delta(sessionID string) string { return a.from() + ".delta." + sessionID }

// DryRun carries a Rehearsal to a worker in dry-run. Live workers never listen there.
func (a Address) DryRun() string { return "reel.dry." + string(a.Kind) + "." + a.Name }

const (
	// WorkQueue is the queue group that the workers of a plugin share.
	WorkQueue = "workers"
	// RollCall asks every worker and service to beat at once.
	RollCall = "reel.rollcall"
)
