package telemetry

import (
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reel/reel/internal/testenv"
)

func TestATraceparentIsPassedOnOnlyIfItIsWellFormed(t *testing.T) {
	const good = "00-0123456789abcdef0123456789abcdef-00000000000000a1-00"
	for given, want := range map[string]string{good: good, "": "", good + "\r\nX: y": "", "00-" + strings.Repeat("0", 32) + good[35:]: ""} {
		if got := Traceparent(Continue(t.Context(), given)); got != want {
			t.Errorf("%q became %q, want %q", given, got, want)
		}
	}
}

func TestLongTextIsCutBetweenCharacters(t *testing.T) {
	got := cut("a" + strings.Repeat("é", maxText))
	if !utf8.ValidString(got) || !strings.HasSuffix(got, "é…") || len(got) > maxText+len("…") {
		t.Errorf("got %d bytes that end with %q", len(got), got[len(got)-8:])
	}
}

func TestAKindThatAWorkerMadeUpIsOther(t *testing.T) {
	if known, madeUp := FailureKind("timeout"), FailureKind("order 1042 failed"); known != "timeout" || madeUp != "other" {
		t.Errorf("got %q and %q", known, madeUp)
	}
}

func TestATeamsWorkerLinksNoExporter(t *testing.T) {
	list := exec.Command(testenv.Program(t, "go"), "list", "-deps", "./pkg/worker")
	list.Dir = testenv.Root()
	packages, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, heavy := range []string{"otel/sdk", "otel/exporters", "grpc", "prometheus"} {
		if strings.Contains(string(packages), heavy) {
			t.Errorf("pkg/worker depends on %s", heavy)
		}
	}
}
