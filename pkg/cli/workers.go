package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/render"
)

// member is a row of "reel workers": a replica of a service, or a worker of one plugin.
type member struct {
	// Kind is "service", or the plugin's kind.
	Kind    string   `json:"kind"`
	Name    string   `json:"name"`
	ID      string   `json:"id"`
	Host    string   `json:"host"`
	Version string   `json:"version"`
	State   string   `json:"state"`
	Problem string   `json:"problem,omitzero"`
	Running int      `json:"running"`
	Queued  int      `json:"queued"`
	Tools   []string `json:"tools,omitempty"`
}

func (a *app) workersCommand() *cobra.Command {
	return &cobra.Command{
		Use: "workers", Short: "List the services and workers that are alive, and what each serves", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.noData() {
				return a.printMembers(nil)
			}
			return a.asGuest(cmd.Context(), nil, forReading, func(n *node.Node) error {
				n.Roster.Settle()
				return a.printMembers(members(n.Roster))
			})
		},
	}
}

func members(roster *presence.Roster) (all []member) {
	for _, s := range roster.Services("") {
		all = append(all, member{Kind: "service", Name: s.Name, ID: s.ID, Host: s.Host, Version: s.Version, State: "ready"})
	}
	for _, w := range roster.Workers() {
		m := member{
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

func (a *app) printMembers(all []member) error {
	if a.json {
		return a.print(all)
	}
	if len(all) == 0 {
		fmt.Fprintln(a.err, "Nothing is running.")
		return nil
	}
	rows := [][]string{{"KIND", "NAME", "ID", "HOST", "VERSION", "STATE", "RUNNING", "QUEUED", "SERVES"}}
	for _, m := range all {
		rows = append(rows, []string{
			m.Kind, m.Name, m.ID, m.Host, m.Version, m.State, strconv.Itoa(m.Running), strconv.Itoa(m.Queued), cmp.Or(m.Problem, strings.Join(m.Tools, ", ")),
		})
	}
	return render.Table(a.out, rows)
}
