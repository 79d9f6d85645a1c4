package httptool

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/reel/reel/pkg/plugin"
)

func TestProbe(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   plugin.Finding
		fails  bool
	}{
		{200, `{"outcome":"succeeded","result":"R-7"}`, plugin.Finding{Outcome: plugin.Succeeded, Result: "R-7"}, false},
		{200, `{"outcome":"failed","result":{"n":1},"more":1}`, plugin.Finding{Outcome: plugin.Failed, Result: `{"n":1}`}, false},
		{404, `{"outcome":"failed"}`, plugin.Finding{}, false},
		{200, `OK`, plugin.Finding{}, true},
		{403, `{"outcome":"succeeded"}`, plugin.Finding{}, true},
		{503, ``, plugin.Finding{}, true},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if got := fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("X-Shop")); got != "GET /find?v=1&idempotency_key=k-7 tea" {
				t.Errorf("the request is %s", got)
			}
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		tool, err := newTool(plugin.Env{}, settings{URL: server.URL, ProbeURL: server.URL + "/find?v=1", Headers: map[string]string{"X-Shop": "tea"}})
		if err != nil || !tool.CanProbe() {
			t.Fatal("it cannot probe: ", err)
		}
		if got, err := tool.Probe(t.Context(), plugin.ToolCall{Key: "k-7"}); got != c.want || (err != nil) != c.fails {
			t.Errorf("%d %s: got %+v, %v", c.status, c.body, got, err)
		}
		server.Close()
	}
}
