package backtest

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/reel/reel/pkg/protocol"
)

type junitCase struct {
	XMLName xml.Name      `xml:"testcase"`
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
	buffered := bufio.NewWriter(w) // the encoder flushes after each case
	out, root := xml.NewEncoder(struct{ io.Writer }{buffered}), xml.StartElement{Name: xml.Name{Local: "testsuites"}}
	out.Indent("", "  ")
	_, err := buffered.WriteString(xml.Header)
	err = cmp.Or(err, out.EncodeToken(root))
	for _, report := range reports {
		err = cmp.Or(err, writeSuite(out, sessions, report, failing))
	}
	return cmp.Or(err, out.EncodeToken(root.End()), out.EncodeToken(xml.CharData("\n")), out.Close(), buffered.Flush())
}

// writeSuite holds one case at a time, since there may be millions.
func writeSuite(out *xml.Encoder, sessions []string, report *protocol.ReplayReport, failing []protocol.DivergenceKind) error {
	diverged, failures := map[string]*protocol.Divergence{}, 0
	for i, d := range report.Diverged {
		diverged[d.SessionID] = &report.Diverged[i]
	}
	for _, id := range sessions {
		if d := diverged[id]; d != nil && slices.Contains(failing, d.Kind) {
			failures++
		}
	}
	name := "reel replay " + report.Candidate
	suite := xml.StartElement{Name: xml.Name{Local: "testsuite"}, Attr: []xml.Attr{
		{Name: xml.Name{Local: "name"}, Value: name},
		{Name: xml.Name{Local: "tests"}, Value: strconv.Itoa(len(sessions))},
		{Name: xml.Name{Local: "failures"}, Value: strconv.Itoa(failures)},
	}}
	err := out.EncodeToken(suite)
	for i := 0; i < len(sessions) && err == nil; i++ {
		test := junitCase{Class: name, Name: sessions[i]}
		if d := diverged[test.Name]; d != nil {
			test.Output = fmt.Sprintf("seq %d: %s\n- %s\n+ %s", d.Seq, d.Reason, d.Recorded, d.Decided)
			if slices.Contains(failing, d.Kind) {
				test.Failure, test.Output = &junitFailure{d.Kind, d.Reason, test.Output}, ""
			}
		}
		err = out.Encode(test)
	}
	return cmp.Or(err, out.EncodeToken(suite.End()))
}
