// Package sessionlog stores sessions on JetStream. Each has a subject of its own, and each
// message there is one commit: the events of a transition, as compressed JSON Lines.
// docs/log-format.md describes the streams and headers.
package sessionlog

import (
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/squeeze"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// The names of the two streams.
const (
	Stream      = "REEL_LOG"
	ChunkStream = "REEL_CHUNKS"
)

// A commit's headers. They are outside the hash chain.
const (
	headerPrevious = "Reel-Prev"   // the stream sequence of the session's commit before it
	headerStatus   = "Reel-Status" // the session's status after it
	headerWatch    = "Reel-Watch"  // set if it waits and yet needs a kernel: for a deadline, or a child session
	headerFrozen   = "Reel-Frozen" // set if its turn was imported unfinished, and must not be carried on
	headerChunks   = "Reel-Chunks" // the sequences in ChunkStream that hold its body
	headerStub     = "Reel-Stub"   // a Stub, if it takes the place of the commits before it
)

// timeout bounds one exchange with JetStream.
const timeout = 3 * time.Second

// Subject returns the subject that holds a session.
func Subject(id string) string { return "reel.log." + strconv.Itoa(protocol.Partition(id)) + "." + id }

const everySubject = "reel.log.>"

func sessionOf(subject string) string { return subject[strings.LastIndexByte(subject, '.')+1:] }

// Position is the end of a session's log, as last seen. The zero Position is an empty log's.
type Position struct {
	events.Head
	// Stream is the stream sequence of the last commit, and the fence for the next.
	Stream uint64 `json:"stream"`
	// Frozen is as in the Standing of that commit.
	Frozen bool `json:"frozen,omitzero"`
}

// Log is the store of all sessions.
type Log struct {
	bus            *bus.Bus
	js             jetstream.JetStream
	stream, chunks jetstream.Stream
	identity       string
	syncs          bool
	chunkSize      int
	committer      committer
}

// Open finds the streams, or creates them. It waits for a cluster that is still forming.
func Open(ctx context.Context, b *bus.Bus) (*Log, error) {
	js, err := jetstream.New(b.Conn, jetstream.WithDefaultTimeout(timeout), jetstream.WithPublishAsyncTimeout(timeout))
	if err != nil {
		return nil, err
	}
	l := &Log{bus: b, js: js, committer: committer{js: js}}
	for {
		if err = l.open(ctx); err == nil {
			l.chunkSize = min(squeeze.MaxSize, b.MaxMessage())
			return l, nil
		}
		if protocol.Is(err, protocol.CodeInvalid) || !bus.Sleep(ctx, 100*time.Millisecond) {
			return nil, fmt.Errorf("cannot open the log: %w", err)
		}
	}
}

func (l *Log) open(ctx context.Context) (err error) {
	if !l.js.Conn().IsConnected() {
		return errors.Join(nats.ErrDisconnected, l.js.Conn().LastError())
	}
	if err := l.checkSync(); err != nil {
		return err
	}
	if l.stream, err = l.ensure(ctx, Stream, "reel.log.*.*"); err != nil {
		return err
	}
	l.identity = l.stream.CachedInfo().Config.Metadata[identityKey]
	l.chunks, err = l.ensure(ctx, ChunkStream, "reel.chunk.*")
	return err
}

// identityKey is the stream metadata that tells one log from another. It survives backup and restore.
const identityKey = "reel.id"

func (l *Log) ensure(ctx context.Context, name, subject string) (jetstream.Stream, error) {
	stream, err := l.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		config := jetstream.StreamConfig{
			Name: name, Subjects: []string{subject}, Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew,
			AllowAtomicPublish: true, Replicas: 1, Metadata: map[string]string{identityKey: rand.Text()},
			// No commit has a message id, and yet a server that starts reads this much of the stream to look for them.
			Duplicates: 100 * time.Millisecond,
		}
		if l.js.Conn().ConnectedClusterName() != "" {
			config.Replicas = 3
		}
		stream, err = l.js.CreateStream(ctx, config)
	}
	if enabled, _ := l.js.Conn().ConnectedServerJetStream(); err != nil && !enabled && l.js.Conn().IsConnected() {
		return nil, protocol.Errorf(protocol.CodeInvalid, "the NATS server does not have JetStream enabled (%v)", err)
	}
	if err != nil {
		return nil, err
	}
	config := stream.CachedInfo().Config
	if config.Storage != jetstream.FileStorage || config.PersistMode == jetstream.AsyncPersistMode || config.MaxAge > 0 ||
		config.MaxMsgsPerSubject > 0 || config.Discard != jetstream.DiscardNew || config.Retention != jetstream.LimitsPolicy || config.AllowDirect {
		return nil, protocol.Errorf(protocol.CodeInvalid, "stream %s could lose events: it needs file storage, "+
			"discard: new, limits retention, and no persist_mode: async, max_age, max_msgs_per_subject or allow_direct", name)
	}
	return stream, nil
}

// checkSync refuses a server that says that it acknowledges before it syncs.
// Only an account that may ask for the servers' JetStream state can know.
func (l *Log) checkSync() error {
	var state struct {
		Data struct {
			Config *struct {
				StoreDir   string `json:"store_dir"`
				SyncAlways bool   `json:"sync_always"`
			} `json:"config"`
		} `json:"data"`
	}
	reply, err := l.js.Conn().Request("$SYS.REQ.SERVER.PING.JSZ", nil, time.Second)
	if err == nil && json.Unmarshal(reply.Data, &state) == nil {
		if config := state.Data.Config; config != nil && config.SyncAlways {
			l.syncs = true
		} else if config != nil && config.StoreDir != "" {
			return protocol.Errorf(protocol.CodeInvalid, "the NATS server would lose acknowledged events in a power cut: "+
				"set sync_interval: always in its jetstream block")
		}
	}
	return nil
}

// KnownToSync reports whether the server has said that it syncs before it acknowledges.
func (l *Log) KnownToSync() bool { return l.syncs }

// Identity tells this log from any other, so that a cache is never used with the wrong one.
func (l *Log) Identity() string { return l.identity }

// End returns the stream sequence of the latest commit of any session.
func (l *Log) End(ctx context.Context) (uint64, error) {
	info, err := l.stream.Info(ctx)
	if err != nil {
		return 0, err
	}
	return info.State.LastSeq, nil
}

// Sessions lists every session's id in alphabetical order, from the stream itself.
func (l *Log) Sessions(ctx context.Context) (ids []string, err error) {
	counts, err := l.counts(ctx)
	for subject := range counts {
		ids = append(ids, sessionOf(subject))
	}
	slices.Sort(ids)
	return ids, err
}

// counts returns how many commits the server has on each session's subject.
func (l *Log) counts(ctx context.Context) (map[string]uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	info, err := l.stream.Info(ctx, jetstream.WithSubjectFilter(everySubject))
	if err != nil {
		return nil, err
	}
	return info.State.Subjects, nil
}
