package cli

import (
	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/render"
)

func (a *app) pluginsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "plugins", Short: "List the plugins that a config can use", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			manifests := a.factories.Manifests()
			if a.json {
				return a.print(manifests)
			}
			rows := [][]string{{"NAME", "KIND", "VERSION", "SUMMARY"}}
			for _, m := range manifests {
				rows = append(rows, []string{m.Name, string(m.Kind), m.Version, m.Summary})
			}
			return render.Table(a.out, rows)
		},
	}
}
