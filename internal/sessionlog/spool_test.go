package sessionlog_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
)

func TestASpoolReadsAsTheLogDoes(t *testing.T) {
	b := natstest.Start(t).Connect()
	log, large := open(t, b), strings.Repeat("x", 1<<20)
	whole, holed := must(write(t, log, "whole", start, "a")), must(write(t, log, "holed", start, "a"))
	lost := must(write(t, log, "holed", holed, "b"))
	must(write(t, log, "whole", whole, large, "c"))
	must(write(t, log, "holed", lost, "c"))
	if err := stream(t, b, sessionlog.Stream).DeleteMsg(t.Context(), lost.Stream); err != nil {
		t.Fatal(err)
	}
	spool := must(log.Spool(t.Context(), nil))
	defer spool.Close()
	must(write(t, log, "late", start, "a"))

	if !slices.Equal(spool.Sessions, []string{"holed", "whole"}) {
		t.Errorf("it lists %v", spool.Sessions)
	}
	if records := must(spool.Read(t.Context(), "whole")); len(records) != 3 || records[1].Payload.(*events.Note).Content != large {
		t.Errorf("the whole session has %d events", len(records))
	}
	if records := must(spool.Read(t.Context(), "late")); len(records) != 1 {
		t.Errorf("a session that began later has %d events", len(records))
	}
	_, err := spool.Read(t.Context(), "holed")
	if damage, ok := errors.AsType[*events.CorruptError](err); !ok || damage.Seq != 2 {
		t.Errorf("a session that lacks seq 2 gives %v", err)
	}
}
