package session

import (
	"fmt"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// process does what follows a tool call's result: it asks the tool about an unknown outcome, or has the hooks see an answer.
func (t *transition) process(call *Call) {
	if tool := t.Turn.tool(call.Name); !call.Result.Unknown {
		t.consultHooks(events.PointResult, call, 0)
	} else if tool.Probe {
		t.askWorker(events.Consult{Point: events.PointProbe}, plugin.KindTool, &tool.Binding, call.Seq)
	}
}

// settleByProbe logs what a probe found. One that failed or cannot tell leaves the call to a person.
func (t *transition) settleByProbe(probe *Call) {
	finding, err := decodeAnswer[plugin.Finding](probe.Result)
	known := finding.Outcome == plugin.Succeeded || finding.Outcome == plugin.Failed
	if d := t.doubtAt(probe.Parent); err == nil && known && d != nil && d.Settled == nil {
		t.emit(d.Seq, &events.ToolSettled{Failed: finding.Outcome == plugin.Failed, Content: finding.Result, Key: fmt.Sprint("probe:", probe.Seq)})
		t.answerHeldCalls()
	}
}
