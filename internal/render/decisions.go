package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Pending says why a call waits, and shows all of its arguments.
func Pending(call protocol.PendingCall) string {
	return fmt.Sprintf("Call %d %s: %s %s", call.Seq, Hold(call), Inert(call.Tool), Inert(call.Arguments))
}

// Hold says why a call waits.
func Hold(call protocol.PendingCall) string { return hold(call.Reason, call.Detail, call.ExpiresAt) }

func hold(reason events.HoldReason, detail string, expires time.Time) string {
	text := "waits for approval" + when(!expires.IsZero(), " until "+expires.Local().Format("2006-01-02 15:04:05 MST"))
	switch reason {
	case events.HoldUnknown:
		return text + ", because an earlier call of this tool has an unknown outcome"
	case events.HoldChild:
		return text + " in a child session" + when(detail != "", " ("+Line(detail, 200)+")")
	}
	return text + when(detail != "", " ("+Line(detail, 500)+")")
}

// asker names whoever consults a model or a worker.
func asker(who events.Consult) string {
	if who.Hook != "" {
		return fmt.Sprintf("hook %s at %s", who.Hook, who.Point)
	}
	return "the " + string(who.Point)
}

// advice lists what a hook decided, and then why.
func advice(a *events.Advice, short func(string) string) string {
	var replaced, section string
	if a.Content != nil {
		replaced = "result replaced: " + short(*a.Content)
	}
	if a.Section != nil {
		section = "prompt section: " + cmp.Or(short(*a.Section), "none")
	}
	effects := join(
		string(a.Verdict), when(a.Expires > 0, "expires in "+a.Expires.String()), when(a.Arguments != "", "arguments rewritten: "+short(a.Arguments)),
		replaced, when(a.Ask != nil, "asks a model"), when(a.Stop != "", "stops the turn as "+string(a.Stop)),
		when(a.Tools != nil, "tools shown: "+cmp.Or(short(strings.Join(a.Tools, " ")), "none")), when(a.Model != "", "switches to "+a.Model),
		compaction(a.Compact, short), section, when(a.Note != "", "note: "+short(a.Note)), when(a.Memo != "", "memo: "+short(a.Memo)),
	)
	return cmp.Or(effects, "no change") + when(a.Reason != "", " ("+short(a.Reason)+")")
}

func compaction(c *events.Compaction, short func(string) string) string {
	if c == nil {
		return ""
	}
	return join(
		when(c.Drop > 0, "drops the oldest "+Count(c.Drop, "message")), when(c.Prune > 0, "blanks the results in the oldest "+Count(c.Prune, "message")),
		when(c.Clip > 0, "cuts results to "+Count(c.Clip, "byte")), "frees "+Count(c.Freed, "byte"), when(c.Summary != "", "summary: "+short(c.Summary)),
	)
}

// step says what a strategy decided.
func step(s *events.Step, short func(string) string) string {
	return join(string(s.Action)+when(s.Agent != "", " to "+s.Agent), when(s.Model != "", "switches to "+s.Model), short(s.Error),
		when(s.Note != "", "note: "+short(s.Note)), when(s.Memo != "", "memo: "+short(s.Memo)))
}

func feedback(f *events.Feedback) string {
	var rating string
	if f.Rating != nil {
		rating = fmt.Sprintf("rating %g", *f.Rating)
	}
	return join(rating, f.Comment) + when(f.Correction != "", "\ncorrection: "+f.Correction)
}

// withImages returns a text, followed by a stand-in for each image.
func withImages(text string, images []events.Image) string {
	parts := []string{text}
	for _, image := range images {
		parts = append(parts, fmt.Sprintf("[%s, %s]", Line(image.MediaType, 32), Count(len(image.Data), "byte")))
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

// cost has no currency, since the prices in a config name none.
func cost(amount float64) string {
	return when(amount != 0, "cost "+strings.TrimRight(strings.TrimRight(fmt.Sprintf("%.6f", amount), "0"), "."))
}
