package audit

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/internal/audit"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/heads"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/plugins/observer/signer"
)

// notary is a site with a key pair.
type notary struct {
	*site
	options audit.Options
}

func newNotary(t testing.TB) *notary {
	n := &notary{site: newSite(t)}
	n.options.Paths = []string{filepath.Join(n.dir, "heads")}
	n.newKey()
	return n
}

func (n *notary) newKey() {
	private, public, err := heads.NewKeys()
	must(n.t, err)
	must(n.t, os.WriteFile(filepath.Join(n.dir, "audit.key"), private, 0o600))
	n.trust(public)
}

func (n *notary) trust(public []byte) {
	key, err := heads.ParsePublicKey(public)
	must(n.t, err)
	n.options.Keys = append(n.options.Keys, key)
}

func (n *notary) signer() process {
	return n.start(signer.Factory(), `{"dir":"heads","key_file":"audit.key"}`)
}

func (n *notary) batches() []string { return n.files("heads/*.heads") }

func (n *notary) ledger() *audit.Ledger {
	ledger, err := audit.Load(n.options)
	must(n.t, err)
	n.t.Cleanup(ledger.Close)
	return ledger
}

// audit verifies a whole log, whose sessions' own chains must be valid.
func (n *notary) audit(logs ...[]events.Record) *audit.Report {
	report := audit.NewReport(n.ledger())
	for _, log := range logs {
		must(n.t, events.Verify(log))
		must(n.t, report.Add(audit.Session{ID: log[0].SessionID, Records: log}))
	}
	must(n.t, report.AddMissing())
	return report
}

func TestARewrittenOrShortenedLogFails(t *testing.T) {
	n := newNotary(t)
	p, log, other := n.signer(), session(t, "s", "one", "two"), session(t, "other", "hi")
	p.feed(log[:5], other)
	p.feed(log[5:])
	expect(t, n.audit(log, other), "2 verified, 0 damaged, 0 partial")

	for want, forged := range map[string][]events.Record{
		"seq 1: it was rewritten: seq 5":  session(t, "s", "uno", "two"),
		"seq 6: it was rewritten: seq 9":  session(t, "s", "one", "dos", "tres"),
		"seq 6: it is cut short":          log[:5],
		"seq 8: it is cut short":          log[:7],
		"seq 7: it is cut short":          erased(t, log[:5]),
		"seq 1: it was rewritten: seq 9 ": erased(t, session(t, "s", "one", "dos")),
	} {
		expect(t, n.audit(forged, other), "1 verified, 1 damaged, 0 partial", want)
	}
	expect(t, n.audit(other), "1 verified, 1 damaged, 0 partial", "session s is damaged at seq 1: the whole session is missing")
	if text := n.text(n.batches()...); strings.Contains(text, "two") || strings.Contains(text, "user-of") {
		t.Errorf("the heads hold content: %s", text)
	}
}

func TestWhatIsNewerThanTheHeadsIsCounted(t *testing.T) {
	n := newNotary(t)
	log := session(t, "s", "one", "two")
	n.signer().feed(log[:5])
	report := n.audit(log, session(t, "new", "hi"))
	expect(t, report, "1 verified, 0 damaged, 0 partial")
	if h := report.Heads; h.NewerEvents != 9 || h.NewerSessions != 2 || fmt.Sprint(h.Unsigned) != "[new]" || !h.NewerSince.Equal(epoch) {
		t.Errorf("got %+v", h)
	}
}

func TestASignerDoesNotLaunderARewrittenLog(t *testing.T) {
	for name, forged := range map[string][]events.Record{
		"as long": session(t, "s", "one", "dos"), "longer": session(t, "s", "one", "dos", "tres"), "shorter": session(t, "s", "one"),
	} {
		n := newNotary(t)
		n.signer().feed(session(t, "s", "one", "two"))
		n.nextDay()
		again := n.signer()
		again.feed(forged)
		if report := n.audit(forged); len(report.Failed) != 1 || len(report.Heads.Problems) > 0 {
			t.Errorf("%s: %+v", name, report)
		}
		if again.feed(erased(t, forged)); name != "longer" && len(n.audit(erased(t, forged)).Failed) != 1 {
			t.Errorf("%s: an erasure hides it", name)
		}
	}
}

func TestErasuresAreListedWithWhetherTheyAreSigned(t *testing.T) {
	n := newNotary(t)
	p, honest, hidden := n.signer(), session(t, "honest", "one", "two"), session(t, "hidden", "one")
	p.feed(honest[:5], hidden)
	p.feed(erased(t, honest)) // the signer never saw its last turn
	report := n.audit(erased(t, honest), erased(t, hidden))
	expect(t, report, "2 verified, 0 damaged, 0 partial")
	if e := report.Erased; len(e) != 2 || !e[0].SignedAt.Equal(epoch) || !e[1].SignedAt.IsZero() || e[1].SessionID != "hidden" || e[1].Actor != "ann" {
		t.Errorf("got %+v", e)
	}
	expect(t, n.audit(honest, hidden), "1 verified, 1 damaged, 0 partial", "a copy from before its erasure")
}

func TestASessionMayBeErasedAgainAfterARestore(t *testing.T) {
	n := newNotary(t)
	p, log := n.signer(), session(t, "a", "one")
	p.feed(log)
	p.feed(erased(t, log))
	again := erased(t, log)
	again[0].Time = epoch.Add(time.Hour)
	line, err := events.Seal(nil, &again[0].Event, log[len(log)-1].Hash)
	must(t, err)
	again[0].Line = bytes.TrimSpace(line)
	expect(t, n.audit(again), "0 verified, 1 damaged, 0 partial", "rewritten")
	p.feed(again)
	expect(t, n.audit(again), "1 verified, 0 damaged, 0 partial")
}

func TestASignedTombstoneIsUnexpectedUnlessItIsListed(t *testing.T) {
	n := newNotary(t)
	asked, forged := erased(t, session(t, "asked", "one")), erased(t, session(t, "forged", "one"))
	n.nextDay()
	n.signer().feed(asked, forged)
	list := filepath.Join(n.dir, "erased.txt")
	must(t, os.WriteFile(list, []byte("\uFEFFasked\r\n\r\nelsewhere\r\n"), 0o600))
	report := audit.NewReport(n.ledger())
	var err error
	report.Expected, err = audit.ReadErasures(list)
	must(t, errors.Join(err, report.Add(audit.Session{ID: "asked", Records: asked}), report.Add(audit.Session{ID: "forged", Records: forged})))
	if e := report.Erased; report.Unexpected() != 1 || !e[0].Expected || !e[1].SignedAt.Equal(n.now) {
		t.Errorf("got %+v", e)
	}
	n.edit(list, func(text string) string { return text + "not an id" })
	_, err = audit.ReadErasures(list)
	contains(t, fmt.Sprint(err), "erased.txt:4")
}

func TestARecordingThatEndsBeforeItsHeadsIsPartial(t *testing.T) {
	n := newNotary(t)
	log := session(t, "s", "one", "two")
	n.signer().feed(log)
	n.record("").feed(log[:5])
	report, _ := n.verify(n.ledger(), n.recordings()...)
	expect(t, report, "0 verified, 0 damaged, 1 partial", "end before its last signed head")
	n.record("").feed(session(t, "s", "one", "dos")[5:])
	report, _ = n.verify(n.ledger(), n.recordings()...)
	expect(t, report, "0 verified, 1 damaged, 0 partial", "it was rewritten")
}

// sixBatches signs two batches on each of three days.
func sixBatches(t *testing.T) *notary {
	n := newNotary(t)
	p := n.signer()
	for i := range 6 {
		if p.feed(session(t, fmt.Sprint("s", i), "hi")); i%2 == 1 {
			n.nextDay()
		}
	}
	return n
}

func TestAChangeToTheHeadsShows(t *testing.T) {
	nothing := func(string) string { return "" }
	for _, c := range []struct {
		file   int
		change func(string) string
		want   string
	}{
		{1, withoutLine(1), "batch 4 is missing"},
		{0, nothing, "batches 1 to 2 are missing"},
		{1, nothing, "batches 3 to 4 are missing"},
		{1, func(text string) string { return text[:len(text)-10] }, "batch 4 is missing"},
		{1, strings.NewReplacer(`"s3"`, `"s9"`).Replace, "the signature of batch 4 is wrong"},
		{2, func(text string) string { return text + text }, "batch 5 comes again"},
		{2, func(text string) string { return text + "{}\n" }, "it is not a batch"},
		{2, withoutLine(1), "the heads were cut short or replaced"},
	} {
		n := sixBatches(t)
		n.options.Anchors = []string{n.ledger().Chains[0].Anchor}
		if problems := n.ledger().Problems; len(problems) > 0 {
			t.Fatal(problems)
		}
		n.edit(n.batches()[c.file], c.change)
		contains(t, fmt.Sprint(n.ledger().Problems), c.want)
	}
}

func TestTheChainGoesOnThroughCrashesWritersAndKeys(t *testing.T) {
	n := sixBatches(t)
	n.edit(n.batches()[2], func(text string) string { return text[:len(text)-30] })
	a := n.signer()
	n.newKey()
	b := n.signer()
	for _, p := range []process{a, b, a, a, b} {
		p.feed(session(t, "s5", "hi"))
	}
	n.edit(n.batches()[0], func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") })
	if ledger := n.ledger(); len(ledger.Problems) > 0 || len(ledger.Chains) != 1 || ledger.Chains[0].Batches != 10 {
		t.Errorf("got %v and %+v", ledger.Problems, ledger.Chains)
	}

	n.options.Keys = n.options.Keys[:1]
	contains(t, fmt.Sprint(n.ledger().Problems), "batch 7 names the key")
	n.options.Keys = []ed25519.PublicKey{make([]byte, ed25519.PublicKeySize)}
	_, err := audit.Load(n.options)
	contains(t, fmt.Sprint(err), "no batch of heads is signed by that key")
}

func TestBadKeysAreRefusedByName(t *testing.T) {
	_, public, err := heads.NewKeys()
	must(t, err)
	for settings, want := range map[string]string{
		``: "reel keygen", `,"key_file":"absent"`: "absent", `,"key":"hunter2"`: "not in PEM",
		fmt.Sprintf(`,"key":%q`, public): `it holds a "PUBLIC KEY"`,
		fmt.Sprintf(`,"key":%q`, bytes.ReplaceAll(public, []byte("PUBLIC"), []byte("PRIVATE"))): "not an Ed25519 key",
	} {
		_, err := newSite(t).init(signer.Factory(), `{"dir":"heads"`+settings+`}`)
		if bad, ok := errors.AsType[*plugin.SettingError](err); !ok || !strings.Contains(bad.Problem, want) {
			t.Errorf("%s: %v", settings, err)
		}
	}
}

func TestOpenSSLAgrees(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("openssl is not installed")
	}
	n := newNotary(t)
	openssl := func(args string) []byte {
		cmd := exec.Command("openssl", strings.Fields(args)...)
		cmd.Dir = n.dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("openssl %s: %v\n%s", args, err, out)
		}
		return out
	}
	log := session(t, "s", "hi")
	n.signer().feed(log[:3])
	body, text, _ := strings.Cut(n.text(n.batches()...), `,"signature":"`)
	signature, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(text, "\"}\n"))
	must(t, errors.Join(err, os.WriteFile(filepath.Join(n.dir, "body"), []byte(body), 0o600), os.WriteFile(filepath.Join(n.dir, "sig"), signature, 0o600)))
	openssl("pkeyutl -verify -inkey audit.key -rawin -in body -sigfile sig")

	openssl("genpkey -algorithm ed25519 -out audit.key")
	n.trust(append([]byte("\uFEFF"), bytes.ReplaceAll(openssl("pkey -in audit.key -pubout"), []byte("\n"), []byte("\r\n"))...))
	n.signer().feed(log[3:])
	if report := n.audit(log); report.Verified != 1 || report.Heads.NewerEvents > 0 || len(report.Heads.Problems) > 0 {
		t.Errorf("got %+v", report.Heads)
	}
}

func FuzzOnlyTheSignedBytesOpen(f *testing.F) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	good, err := (&heads.Batch{Number: 1, Heads: []heads.Head{{SessionID: "s", Seq: 1}}}).Sign(key)
	must(f, err)
	f.Add(good)
	f.Add(bytes.Replace(good, []byte(`"}`), []byte(`","heads":[]}`), 1))
	f.Fuzz(func(t *testing.T, line []byte) {
		if _, err := heads.Open(line, []ed25519.PublicKey{key.Public().(ed25519.PublicKey)}); (err == nil) != bytes.Equal(line, good) {
			t.Errorf("%s: %v", line, err)
		}
	})
}

// oneEach returns an event of each of some sessions, which is the most heads that a batch can have.
func oneEach(from, count int) []events.Record {
	batch := make([]events.Record, count)
	for i := range batch {
		batch[i].Event = events.Event{SessionID: fmt.Sprintf("%026d", from+i), Seq: 1, Hash: strings.Repeat("a", 64), Payload: &events.TurnEnd{}}
	}
	return batch
}

func BenchmarkSigner(b *testing.B) {
	p, batch := newNotary(b).signer(), oneEach(0, 1000)
	for b.Loop() {
		p.feed(batch)
	}
	b.ReportMetric(float64(b.N*len(batch))/b.Elapsed().Seconds(), "heads/s")
}

func BenchmarkLoadAMillionSessions(b *testing.B) {
	n := newNotary(b)
	p := n.signer()
	for from := 0; from < 1_000_000; from += 1000 {
		p.feed(oneEach(from, 1000))
	}
	var ledger *audit.Ledger
	for b.Loop() {
		ledger = n.ledger()
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	runtime.KeepAlive(ledger)
	b.ReportMetric(float64(memory.HeapAlloc)/float64(b.N<<20), "MiB")
}
