package agents

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/agents/scenario"
)

func example(t *testing.T, name string, overlays ...string) *node.Node {
	paths := append([]string{filepath.Join(testenv.Root(), "examples", name, "reel.yaml")}, overlays...)
	return scenario.StartNode(t, paths, server(t), node.Services...)
}

func expectReply(t testing.TB, turn protocol.Turn, part string) {
	t.Helper()
	if turn.Status != events.Completed || !strings.Contains(turn.Reply, part) {
		t.Fatalf("want a reply with %q, got %+v", part, turn)
	}
}

func TestSupportExample(t *testing.T) {
	t.Parallel()
	n := example(t, "support")
	expectReply(t, ask(t, n, "Please refund order 1042."), "refunded $40")
	held := ask(t, n, "Please refund order 1043.")
	if held.Status != events.Waiting || held.Pending[0].Detail != "Refunds over 100 need approval." {
		t.Fatalf("the refund does not wait: %+v", held)
	}
	expectReply(t, do(t, n, func(ctx context.Context) (api.Outcome, error) {
		return n.Client.Do(ctx, api.Command{SessionID: id, Seq: held.Pending[0].Seq, Approval: &events.Approval{Approved: true, Key: client.NewKey()}})
	}), "refunded $260")
	replayed(t, n, id)
}

func TestKnowledgeBaseExample(t *testing.T) {
	t.Parallel()
	n := example(t, "knowledge-base")
	expectReply(t, ask(t, n, "How long does delivery take?"), "3 to 5 working days")
	expectReply(t, ask(t, n, "Can I return a chair?"), "(Source: Returns)")
	expectReply(t, ask(t, n, "Do you sell bicycles?"), "does not cover that")
	replayed(t, n, id)

	plain := filepath.Join(t.TempDir(), "plain.yaml")
	if err := os.WriteFile(plain, []byte("plugins: {reranker: {enabled: false}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	expectReply(t, ask(t, example(t, "knowledge-base", plain), "How long does delivery take?"), "(Source: Opening hours)")
}

func TestTeamExample(t *testing.T) {
	t.Parallel()
	n := example(t, "team")
	expectReply(t, ask(t, n, "Plan a weekend in Lisbon."), "Fly on Friday at 18:05 for $140. Stay at the Tram Stop Inn for $85 a night.")
	var order []string
	for _, record := range replayed(t, n, id) {
		switch p := record.Payload.(type) {
		case *events.ToolCall:
			order = append(order, p.Name)
			replayed(t, n, p.Child)
		case *events.ToolResult:
			order = append(order, "result")
		}
	}
	if got := strings.Join(order, " "); got != "travel lodging result result" {
		t.Errorf("the sub-agents did not run at once: %s", got)
	}
}
