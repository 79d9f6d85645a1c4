package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/render"
)

func (a *app) pluginsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "plugins", Short: "List the plugins that a config can use", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			factories, err := config.Factories(a.configs, a.factories)
			if err != nil {
				return err
			}
			manifests := factories.Manifests()
			if a.json {
				return a.print(manifests)
			}
			rows := [][]string{{"NAME", "KIND", "VERSION", "FROM", "SUMMARY"}}
			for _, m := range manifests {
				factory, _ := factories.Lookup(m.Name)
				rows = append(rows, []string{m.Name, string(m.Kind), m.Version, cmp.Or(factory.Dir, "built in"), m.Summary})
			}
			return render.Table(a.out, rows)
		},
	}
}
