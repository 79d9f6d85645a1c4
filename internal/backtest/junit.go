package backtest

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"

	"github.com/reel/reel/pkg/protocol"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Type    protocol.DivergenceKind `xml:"type,attr"`
	Message string                  `xml:"message,attr"`
	Text    string                  `xml:",chardata"`
}

// WriteJUnit writes each report as a suite, with a case for each session. A divergence of a kind that does not fail is only output.
func WriteJUnit(w io.Writer, sessions []string, reports []*protocol.ReplayReport, failing []protocol.DivergenceKind) error {
	document := struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}{}
	for _, report := range reports {
		diverged := map[string]protocol.Divergence{}
		for _, d := range report.Diverged {
			diverged[d.SessionID] = d
		}
		suite := junitSuite{Name: "reel replay " + report.Candidate, Tests: len(sessions)}
		for _, id := range sessions {
			test := junitCase{Class: suite.Name, Name: id}
			if d, ok := diverged[id]; ok {
				test.Output = fmt.Sprintf("seq %d: %s\n- %s\n+ %s", d.Seq, d.Reason, d.Recorded, d.Decided)
				if slices.Contains(failing, d.Kind) {
					test.Failure, test.Output = &junitFailure{d.Kind, d.Reason, test.Output}, ""
					suite.Failures++
				}
			}
			suite.Cases = append(suite.Cases, test)
		}
		document.Suites = append(document.Suites, suite)
	}
	data, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}
