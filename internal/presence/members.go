package presence

import (
	"cmp"

	"github.com/reel/reel/pkg/protocol"
)

// Members lists the services and the workers that are alive, and then the plugins that have failed to start.
func (r *Roster) Members() (all []protocol.Member) {
	for _, s := range r.Services("") {
		all = append(all, protocol.Member{Kind: "service", Name: s.Name, ID: s.ID, Host: s.Host, Version: s.Version, State: "ready"})
	}
	for _, w := range append(r.Workers(), r.Unstarted()...) {
		m := protocol.Member{
			Kind: string(w.Kind), Name: w.Name, ID: w.Worker, Host: w.Host, Version: w.Use + "@" + w.Version,
			State: cmp.Or(string(w.State), "ready"), Problem: w.Problem, Running: len(w.Running), Queued: len(w.Queued),
		}
		if w.Dry {
			m.State = "dry-run"
		}
		for _, tool := range w.Tools {
			m.Tools = append(m.Tools, tool.Name)
		}
		all = append(all, m)
	}
	return all
}
