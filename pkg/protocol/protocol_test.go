package protocol_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Stored logs, NATS permissions and workers in other languages all depend on these.
func TestPartitionsAndSubjectsAreFixed(t *testing.T) {
	if got := protocol.Partition("123456789"); got != 0xCBF43926%64 { // CRC-32's check value
		t.Errorf("the partition is %d", got)
	}
	a := protocol.Address{Kind: plugin.KindTool, Name: "refund"}
	for got, want := range map[string]string{
		a.Work(""): "reel.to.tool.refund.work.any", a.Work("r"): "reel.to.tool.refund.work.r", a.Abort(): "reel.to.tool.refund.abort",
		a.Beat(): "reel.from.tool.refund.beat", a.Report(7): "reel.from.tool.refund.7", a.Delta("s"): "reel.from.tool.refund.delta.s",
		a.DryRun(): "reel.dry.tool.refund",
	} {
		if got != want || strings.HasPrefix(got, "reel.from.") && protocol.Sender(got) != a {
			t.Errorf("got %s from %s, want %s", got, protocol.Sender(got), want)
		}
	}
}

func TestAReportSaysOnlyWhatAWorkerMay(t *testing.T) {
	forged := protocol.Report{Result: &events.ToolResult{Content: "ok", Unknown: true, Settles: []uint64{3}}}
	if got := forged.Payload(); !reflect.DeepEqual(got, &events.ToolResult{Content: "ok"}) {
		t.Errorf("got %+v", got)
	}
	for size, want := range map[int]events.Type{events.MaxValue: events.TypeModelResponse, events.MaxValue + 1: events.TypeAttemptFailed} {
		report := protocol.Report{Response: &events.ModelResponse{Text: "x", Calls: []events.Call{{Arguments: strings.Repeat("x", size-1)}}}}
		if got := report.Payload().Type(); got != want {
			t.Errorf("a response of %d bytes is a %s", size, got)
		}
	}
}

func TestARefusalKeepsItsCodeThroughWrapping(t *testing.T) {
	for want, err := range map[protocol.Code]error{
		protocol.CodeConflict:    protocol.Errorf(protocol.CodeConflict, "busy"),
		protocol.CodeCorrupt:     &events.CorruptError{},
		protocol.CodeUnavailable: errors.New("anything else"),
	} {
		if got := protocol.Refuse(fmt.Errorf("wrapped: %w", err)).Error; got.Code != want {
			t.Errorf("%v: got %s, want %s", err, got.Code, want)
		}
	}
}
