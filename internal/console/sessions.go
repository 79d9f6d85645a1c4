package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/plugin"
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
	// named is the link of the session or event whose id was searched for.
	named   string
	problem error
}

func (c *Console) sessions(w http.ResponseWriter, r *http.Request) error {
	v := &sessionsView{filters: filters(r.Form), choices: c.choices(), after: r.FormValue("after")}
	request := api.ListRequest{After: v.after, Limit: sessionRows}
	if request.Filter, v.problem = client.ParseFilter(v.filters.get); v.problem == nil {
		v.list, v.problem = c.Client.Page(r.Context(), request)
	}
	id, seq, _ := strings.Cut(request.Text, ":")
	if at, err := strconv.ParseUint(cmp.Or(seq, "0"), 10, 64); err == nil && client.CheckID(id) == nil {
		if list, _ := c.Client.Page(r.Context(), api.ListRequest{Only: []string{id}}); len(list.Sessions) > 0 {
			v.named = eventLink(id, at)
		}
	}
	if byHTMX(r) {
		w.Header().Set("HX-Replace-Url", v.link())
	}
	return show(w, r, sessionsPage(v), v.problem)
}

func (v *sessionsView) link() string { return v.filters.link("sessions", "after", v.after) }
