package console

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"io"

	"github.com/reel/reel/pkg/protocol"
)

// reportDiffs is how many different diffs a report shows for one cause, and reportPlaces how many sessions for one diff.
const reportDiffs, reportPlaces = 20, 24

// WriteReport writes the reports of a replay or backtest as one HTML file, which has no script and loads nothing.
func WriteReport(w io.Writer, reports []*protocol.ReplayReport) error {
	var style []byte
	for _, name := range []string{"base.css", "report.css"} {
		sheet, err := assets.ReadFile("assets/" + name)
		if err != nil {
			return err
		}
		style = append(style, sheet...)
	}
	sum := sha256.Sum256(style)
	policy := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	return reportFile(reports, string(style), policy).Render(context.Background(), w)
}

// verdict is how many of a report's sessions fared in one way.
type verdict struct {
	tone, label, meaning string
	count                int
	// offset and share place it in a bar of all sessions.
	offset, share float64
}

var kinds = map[protocol.DivergenceKind]verdict{
	protocol.DivergedDamaged:      {tone: "bad", label: "Damaged", meaning: "The log cannot be read"},
	protocol.DivergedMissing:      {tone: "bad", label: "Missing", meaning: "The log ends early"},
	protocol.DivergedDecision:     {tone: "bad", label: "Decision", meaning: "A call, verdict or ending changes"},
	protocol.DivergedUndetermined: {tone: "warn", label: "Undetermined", meaning: "The recording cannot answer"},
	protocol.DivergedInput:        {tone: "input", label: "Input", meaning: "Only what the model sees changes"},
}

func verdicts(report *protocol.ReplayReport) []verdict {
	counts := map[protocol.DivergenceKind]int{}
	for _, d := range report.Diverged {
		counts[d.Kind]++
	}
	all := []verdict{{tone: "good", label: "Identical", meaning: "Nothing would change", count: report.Identical}}
	for _, kind := range protocol.DivergenceKinds {
		v := kinds[kind]
		if v.count = counts[kind]; v.count > 0 || kind != protocol.DivergedDamaged && kind != protocol.DivergedMissing {
			all = append(all, v)
		}
	}
	offset := 0.0
	for i := range all {
		all[i].offset, all[i].share = offset, float64(all[i].count)/float64(max(report.Sessions, 1))
		offset += all[i].share
	}
	return all
}

// byDiff parts the divergences of one cause into those that show the same diff.
func byDiff(group []protocol.Divergence) (parts [][]protocol.Divergence) {
	index := map[[3]string]int{}
	for _, d := range group {
		key := [3]string{d.Reason, d.Recorded, d.Decided}
		if _, known := index[key]; !known {
			index[key], parts = len(parts), append(parts, nil)
		}
		parts[index[key]] = append(parts[index[key]], d)
	}
	return parts
}

func head[T any](all []T, n int) []T { return all[:min(len(all), n)] }
