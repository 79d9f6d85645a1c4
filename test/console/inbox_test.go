package console

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

func TestNoCardMovesUnderItsReader(t *testing.T) {
	t.Parallel()
	site, pay := harness.NewSite(t), harness.NewTool(t, "pay", harness.Returns("paid"))
	site.Write("reel.yaml", harness.Config(harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if r.Last().Role == "tool" {
			return harness.Reply{Text: "Done."}
		}
		call := func(id string) harness.Call {
			return harness.Call{ID: id, Type: "function", Function: harness.Function{Name: "pay", Arguments: `{"half":` + id + `}`}}
		}
		return harness.Reply{Calls: []harness.Call{call("1"), call("2")}}
	}), pay)+"    approve: [pay]\n")
	server := site.Serve()
	colleague := visitAs(t, server, harness.Token)
	ann := server.Ask("ann", "pay")
	b := signIn(t, server)
	const places = "[...document.querySelectorAll('.decision')].slice(0, 2).map(card => card.id + ' at ' + card.getBoundingClientRect().top)"
	blank := func(nth int) string {
		return fmt.Sprintf("document.querySelector('.settled:nth-child(%d)')?.textContent === ''", nth)
	}

	b.open("inbox")
	b.see(".decision .tags code", "ann")
	b.see("#inbox-count", "2")
	before := b.eval(places)
	bob := server.Ask("bob", "pay")
	b.until("document.querySelectorAll('.decision').length == 4")
	colleague.expect(http.StatusNoContent, http.MethodPost, fmt.Sprintf("sessions/ann/judge?call=%d", ann.Pending[0].Seq), "verdict=deny")
	b.until(blank(1))
	b.see("#inbox-count", "3")
	if after := b.eval(places); after != before {
		t.Errorf("the cards %s became %s", before, after)
	}
	b.click(".decision:nth-child(2) [value=approve]")
	b.until(blank(2))
	if turn := server.Await("ann"); turn.Status != events.Completed || pay.Count() != 1 {
		t.Errorf("the turn is %s, and pay ran %d times", turn.Status, pay.Count())
	}
	b.click("#clear")
	b.until("document.querySelectorAll('.decision').length == 2")

	b.open("chat/bob")
	before = b.eval(places)
	colleague.expect(http.StatusNoContent, http.MethodPost, fmt.Sprintf("sessions/bob/judge?call=%d", bob.Pending[0].Seq), "verdict=deny")
	b.until(blank(1))
	if after := b.eval(places); after != before {
		t.Errorf("in a chat, the cards %s became %s", before, after)
	}
}
