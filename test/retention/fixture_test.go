// Package retention_test checks archiving and erasing: on services in one process, and through the real binary.
package retention_test

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/channel"
	"github.com/reel/reel/internal/retention"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/plugins/memory"
	"github.com/reel/reel/services/kernel"
	"github.com/reel/reel/test/fleet"
	"github.com/reel/reel/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// marker is the text that must not outlive an erasure. The recorder keeps it as it is, being one word in lower case.
// marker is like no other text, so the log's compression leaves it whole.
const marker = "zq7mxk4wj9v"

// large makes a message that is stored in chunks.
var large = strings.Repeat(" filler", 50_000)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shop is a fleet with a kernel that archives to a folder.
type shop struct {
	*fleet.Fleet
	t      *testing.T
	folder string
	core   *fleet.Process
}

func newShop(t *testing.T, tools ...events.Tool) *shop {
	t.Parallel()
	return startShop(t, tools...)
}

func startShop(t *testing.T, tools ...events.Tool) *shop {
	s := &shop{t: t, folder: t.TempDir(), Fleet: fleet.New(t, tools...)}
	s.core = s.kernel()
	return s
}

func (s *shop) kernel() *fleet.Process {
	return s.Process().Kernel(func(o *kernel.Options) { o.Retention = retention.Policy{To: s.folder} })
}

// obeying adds a model.
func (s *shop) obeying() *shop {
	s.Process().Model(fleet.Obedient)
	return s
}

func (s *shop) archive(id string) protocol.Archived {
	s.t.Helper()
	result, err := s.Archive(s.Context(), id, api.ArchiveOrder{})
	if must(s.t, err); result.Stays != "" {
		s.t.Fatalf("%s stays: %s", id, result.Stays)
	}
	return result
}

func (s *shop) erase(request protocol.EraseRequest) protocol.Erasure {
	s.t.Helper()
	plan, err := s.PlanErasure(s.Context(), request)
	must(s.t, err)
	erasure, err := s.Erase(s.Context(), plan, "test", func(string) {})
	must(s.t, err)
	return erasure
}

// stored returns how many messages a stream has of a session.
func (s *shop) stored(stream, id string) (count uint64) {
	s.t.Helper()
	js, err := jetstream.New(s.Bus.Conn)
	must(s.t, err)
	handle, err := js.Stream(s.Context(), stream)
	must(s.t, err)
	info, err := handle.Info(s.Context(), jetstream.WithSubjectFilter("reel.>"))
	must(s.t, err)
	for subject, n := range info.State.Subjects {
		if strings.HasSuffix(subject, "."+id) {
			count += n
		}
	}
	return count
}

func (s *shop) busy() bool {
	jobs, err := s.Log.Jobs(s.Context(), sessionlog.EverySession)
	must(s.t, err)
	return len(jobs) > 0
}

// remembering starts a memory that is kept in a folder.
func (s *shop) remembering(dir string) (*fleet.Process, plugin.Memory) {
	backend, err := memory.File().New(plugin.Env{Name: "notes", Dir: dir, Log: slog.New(slog.DiscardHandler), Emit: channel.Emit}, []byte(`{"dir":"."}`))
	must(s.t, err)
	return s.Process().Memory("notes", backend.(plugin.Memory)), backend.(plugin.Memory)
}

func text(records []events.Record) string {
	var all strings.Builder
	for _, record := range records {
		all.Write(record.Line)
		all.WriteByte('\n')
	}
	return all.String()
}

func files(t *testing.T, dir string) (paths []string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// holders returns the files under a folder that have a word in them, raw or compressed.
func holders(t *testing.T, dir, word string) (found []string) {
	t.Helper()
	for _, path := range files(t, dir) {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) { // a running server has just replaced it
			return holders(t, dir, word)
		}
		must(t, err)
		switch filepath.Ext(path) {
		case ".zst":
			data = append(data, decompress(t, data)...)
		case ".blk":
			data = append(data, harness.Messages(data)...)
		case ".sst":
			data = append(data, everyValue(t, data)...)
		}
		if bytes.Contains(data, []byte(word)) {
			found = append(found, strings.TrimPrefix(path, dir))
		}
	}
	return found
}

func decompress(t *testing.T, data []byte) []byte {
	decoder, err := zstd.NewReader(nil)
	must(t, err)
	defer decoder.Close()
	plain, err := decoder.DecodeAll(data, nil)
	must(t, err)
	return plain
}

// everyValue returns all that a file of Pebble's holds, whether or not the database still shows it.
func everyValue(t *testing.T, data []byte) (all []byte) {
	options := &pebble.Options{}
	options.EnsureDefaults()
	reader, err := sstable.NewMemReader(data, options.MakeReaderOptions())
	if err != nil {
		t.Logf("a table is searched only raw, since it is still being written: %v", err)
		return nil
	}
	defer reader.Close()
	iter, err := reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	must(t, err)
	defer iter.Close()
	for kv := iter.First(); kv != nil; kv = iter.Next() {
		value, _, err := kv.Value(nil)
		must(t, err)
		all = append(append(all, kv.K.UserKey...), value...)
	}
	return all
}
