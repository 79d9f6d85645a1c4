package render

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/internal/audit"
	"github.com/reel/reel/internal/recorded"
	"github.com/reel/reel/pkg/recording"
)

// Audit writes what verify found. It lists every failure and erasure, and the first few of anything else.
func Audit(w io.Writer, report *audit.Report) error {
	out := bufio.NewWriter(w)
	say := func(format string, args ...any) { fmt.Fprintln(out, Inert(fmt.Sprintf(format, args...))) }
	few := func(count int, what string, line func(int) string) {
		const most = 10
		for i := range min(count, most) {
			say("%s", line(i))
		}
		if count > most {
			say("and %d more that are %s, which --json lists", count-most, what)
		}
	}
	stamp := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }

	heads, unsigned, signedErasures := report.Heads, 0, 0
	for _, damage := range report.Failed {
		say("%v", damage)
	}
	few(len(report.Partial), "partial", func(i int) string { return report.Partial[i].Error() })
	for _, e := range report.Erased {
		signed := when(heads != nil, "the erasure is NOT signed")
		if !e.SignedAt.IsZero() {
			signed, signedErasures = "a signer saw that at "+stamp(e.SignedAt), signedErasures+1
		}
		say("%s", join(fmt.Sprintf("session %s was erased at %s by %s", e.SessionID, stamp(e.Time), Line(e.Actor, 80)), signed,
			when(report.Expected != nil && !e.Expected, "and it is NOT in the list of erasures"),
			when(e.Unfinished, "but some of it is STILL stored: repeat the erasure")))
	}
	for _, id := range report.Unerased {
		say("session %s is in the list of erasures, and is NOT erased", id)
	}
	if heads != nil {
		unsigned = len(heads.Unsigned)
		few(unsigned, "unsigned", func(i int) string { return "session " + heads.Unsigned[i] + " has no signed head" })
		for _, problem := range heads.Problems {
			say("the heads are damaged: %s", problem)
		}
		for _, chain := range heads.Chains {
			say("heads were signed from %s to %s, up to batch %d (--anchor %s)", stamp(chain.From), stamp(chain.Until), chain.Batches, chain.Anchor)
		}
		if heads.NewerEvents == 0 {
			say("newer than the last signed head: nothing")
		} else {
			say("newer than the last signed head: %s in %s, the oldest from %s",
				Count(int(heads.NewerEvents), "event"), Count(heads.NewerSessions, "session"), stamp(heads.NewerSince))
		}
	}
	erased := len(report.Erased)
	say("%s: %s%s%s%s", Count(report.Sessions, "session"),
		join(fmt.Sprintf("%d verified, %d damaged", report.Verified, len(report.Failed)),
			when(len(report.Partial) > 0, fmt.Sprintf("%d partial", len(report.Partial))), when(unsigned > 0, fmt.Sprintf("%d unsigned", unsigned))),
		when(erased > 0, fmt.Sprintf("; %d erased", erased)),
		when(heads != nil && erased > signedErasures, fmt.Sprintf(", %d of them with no signature", erased-signedErasures)),
		when(len(report.Unerased) > 0, fmt.Sprintf("; %d yet to be erased", len(report.Unerased))))
	if unexpected := report.Unexpected(); unexpected > 0 && (heads != nil || report.Expected != nil) {
		say("WARNING: nothing accounts for %s. Whoever can write to the log can forge one: list those that were asked for in --erased FILE", Count(unexpected, "erasure"))
	}
	return out.Flush()
}

// Partial says why a session is not whole, and writes what is kept in place of its events.
func Partial(w io.Writer, partial *recorded.Partial) {
	fmt.Fprintf(w, "%s\n\n", Inert(partial.Error()))
	for _, entry := range partial.Snapshots {
		snapshot(w, entry.Snapshot)
	}
}

func snapshot(w io.Writer, s *recording.Snapshot) {
	var calls []string
	for _, tool := range slices.Sorted(maps.Keys(s.Calls)) {
		calls = append(calls, Count(s.Calls[tool], "call")+" of "+tool)
	}
	fmt.Fprintf(w, "snapshot of seq %d to %d: %s\n", s.From, s.Through, Line(join(when(s.User != "", "user "+s.User),
		when(s.Agent != "", "agent "+s.Agent), when(s.Turns > 0, Count(s.Turns, "turn")), usage(s.Usage), join(calls...)), 400))
	for _, m := range s.Messages {
		fmt.Fprintf(w, "      %-10s %s\n", Line(string(m.Role), 10), strings.ReplaceAll(Inert(strings.TrimSpace(m.Content)), "\n", "\n                 "))
	}
	fmt.Fprintln(w)
}
