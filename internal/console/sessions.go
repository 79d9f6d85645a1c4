package console

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

const sessionRows = 50

// filters is the filters of a form, as they were typed.
type filters url.Values

func (f filters) get(name string) string { return strings.TrimSpace(url.Values(f).Get(name)) }

// link returns the URL of a page with these filters.
func (f filters) link(page string, more ...string) string {
	for _, filter := range client.Filters {
		more = append(more, filter.Name, f.get(filter.Name))
	}
	return link(page, more...)
}

func (f filters) empty() bool { return f.link("") == Path }

// choices is the names in the config, for a form to offer.
type choices struct{ agents, models, tools []string }

func (c *Console) choices() (names choices) {
	cfg := c.Config()
	for _, agent := range cfg.Agents {
		names.agents = append(names.agents, agent.Name)
	}
	for _, p := range cfg.Plugins {
		if p.Address().Kind == plugin.KindModel {
			names.models = append(names.models, p.Name)
		} else if p.Address().Kind == plugin.KindTool {
			names.tools = append(names.tools, p.Name)
		}
	}
	return names
}

type sessionsView struct {
	filters filters
	choices choices
	after   string
	list    api.List
	named   *named
	problem error
}

func (c *Console) sessions(w http.ResponseWriter, r *http.Request) error {
	v := &sessionsView{filters: filters(r.Form), choices: c.choices(), after: r.FormValue("after")}
	request := api.ListRequest{After: v.after, Limit: sessionRows}
	if request.Filter, v.problem = client.ParseFilter(v.filters.get); v.problem == nil {
		v.list, v.problem = c.Client.Page(r.Context(), request)
	}
	// An id is found whatever the other filters say, and a failure has shown in the list.
	v.named, _ = c.lookUp(r.Context(), protocol.Filter{Text: request.Text})
	if v.named != nil && v.named.exists() && r.Form.Has("open") { // only on Enter: "s4" may be on its way to "s42"
		return redirect(w, r, eventLink(v.named.SessionID, v.named.seq))
	}
	if byHTMX(r) {
		w.Header().Set("HX-Replace-Url", v.link())
	}
	return show(w, r, sessionsPage(v), v.problem)
}

func (v *sessionsView) link() string { return v.filters.link("sessions", "after", v.after) }
