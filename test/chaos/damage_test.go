//go:build unix

package chaos

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/harness"
)

// store is a data directory with a session to damage, "victim", between two others.
type store struct {
	*harness.Site
	t   *testing.T
	log []events.Record
}

// newStore returns the store with the server that has just written it.
func newStore(t *testing.T) (*store, *harness.Server) {
	s := &store{Site: harness.NewSite(t), t: t}
	s.Configure(harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		return harness.Reply{Text: fmt.Sprintf("re:%.6s", r.Last().Content)}
	}))
	server := s.Serve()
	server.Ask("before", "hello")
	for _, text := range []string{"FIRST!", "SECOND", "CHUNK!" + strings.Repeat(" and more", 40_000), "FINAL!"} {
		server.Ask("victim", text)
	}
	server.Ask("after", "hello")
	s.log = server.Events("victim")
	return s, server
}

// edit changes the file that holds a stream's messages.
func (s *store) edit(stream string, change func(block []byte)) {
	files, _ := filepath.Glob(s.Path("*/jetstream/*/streams/" + stream + "/msgs/*.blk"))
	if len(files) != 1 {
		s.t.Fatalf("the blocks of %s are %v", stream, files)
	}
	block, err := os.ReadFile(files[0])
	must(s.t, err)
	change(block)
	must(s.t, os.WriteFile(files[0], block, 0o600))
}

// flip changes one bit where a text is first stored. Compression leaves a text as it is if nothing before it is alike.
func (s *store) flip(stream, text string) {
	s.edit(stream, func(block []byte) { block[bytes.Index(block, []byte(text))] ^= 1 })
}

// commitOf returns the first seq of the victim's commit that holds a text.
func (s *store) commitOf(text string) uint64 {
	i := slices.IndexFunc(s.log, func(r events.Record) bool { return bytes.Contains(r.Line, []byte(text)) })
	for i > 0 && s.log[i-1].More {
		i--
	}
	return s.log[i].Seq
}

// wantReported checks that each command that reads the victim names the damage, and that it is the only one.
func (s *store) wantReported(seq uint64) (report string) {
	s.t.Helper()
	report = fmt.Sprintf("session victim is damaged at seq %d:", seq)
	contains(s.t, s.Run("verify", "--all").Expect(1).Stdout, report, "2 verified, 1 damaged")
	for _, command := range []string{"show", "export"} {
		result := s.Run(command, "victim").Expect(1)
		contains(s.t, result.Stdout+result.Stderr, report)
	}
	var replayed protocol.ReplayReport
	s.Run("replay", "--all", "--json").Expect(1).Decode(&replayed)
	if d := replayed.Diverged; replayed.Identical != 2 || len(d) != 1 || d[0].SessionID != "victim" || d[0].Seq != seq {
		s.t.Errorf("replay reports %+v, want damage at seq %d", replayed, seq)
	}
	return report
}

func TestADamagedMessageIsReported(t *testing.T) {
	for name, c := range map[string]struct{ stream, text string }{
		"the first commit": {sessionlog.Stream, "FIRST!"},
		"a middle commit":  {sessionlog.Stream, "SECOND"},
		"the last commit":  {sessionlog.Stream, "re:FINAL!"},
		"a chunk":          {sessionlog.ChunkStream, "CHUNK!"},
	} {
		t.Run(name, func(t *testing.T) {
			s, server := newStore(t)
			server.Stop()
			s.flip(c.stream, c.text)
			must(t, os.RemoveAll(s.Path(".reel/recorder"))) // or a snapshot could stand in for the damaged events
			report := s.wantReported(s.commitOf(c.text))

			server = s.Serve()
			for _, response := range []harness.Response{
				server.Get("/v1/sessions/victim"),
				server.Post("/v1/sessions/victim/messages", harness.Content("more")),
			} {
				contains(t, string(response.Expect(http.StatusInternalServerError).Body), report)
			}
			for _, other := range []string{"before", "after", "new"} {
				if turn := server.Ask(other, "again"); turn.Reply != "re:again" {
					t.Errorf("session %s got %+v", other, turn)
				}
			}
			contains(t, string(server.Get("/v1/sessions").Expect(http.StatusOK).Body), `"before"`, `"after"`, `"new"`)
			server.AwaitLog("the log is damaged", 1)
		})
	}
}

// The server then takes the commit before it for the session's last, and only its count of them is off.
func TestALastCommitWithADamagedSubjectIsReported(t *testing.T) {
	s, server := newStore(t)
	server.Stop()
	s.edit(sessionlog.Stream, func(block []byte) { block[bytes.LastIndex(block, []byte(sessionlog.Subject("victim")))] ^= 1 })
	s.wantReported(s.commitOf("re:FINAL!"))
}

// A server that did not stop cleanly checks every message, and cuts the file at the first bad one.
func TestALogThatTheServerCutsAfterACrashIsReported(t *testing.T) {
	s, server := newStore(t)
	server.Kill()
	s.flip(sessionlog.Stream, "SECOND")
	contains(t, s.Run("verify", "--all").Stderr, "events are lost", sessionlog.Stream)
}

func TestAClusterMendsAReplicaThatCrashedAndIsDamaged(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.start()
	load := f.startLoad()
	load.awaitTurns(2)
	victim := f.servers[(f.leader()+1)%3]
	victim.Kill()
	(&store{Site: victim.site, t: t}).flip(sessionlog.Stream, sessionlog.Subject("s1"))
	victim.start()
	f.awaitWhole()
	f.elect(victim)
	load.awaitTurns(1)
	load.finish(0)
	load.audit()
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %.1000s", part, text)
		}
	}
}
