package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/host"
	"github.com/reel/reel/internal/render"
)

func (a *app) configCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "config", Short: "Check or show the config", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usageError("config needs one of check, show and schema") },
	}
	command.AddCommand(
		&cobra.Command{Use: "check", Short: "Check the config, its variables and every plugin's settings", Args: cobra.NoArgs, RunE: a.checkConfig},
		&cobra.Command{Use: "show", Short: "Print the merged config, with each value's source and secrets masked", Args: cobra.NoArgs, RunE: a.showConfig},
		&cobra.Command{Use: "schema", Short: "Print the JSON Schema of a config file, for editors", Args: cobra.NoArgs, RunE: a.showSchema},
	)
	return command
}

func (a *app) checkConfig(cmd *cobra.Command, _ []string) error {
	cfg, err := a.loadConfig()
	if err != nil {
		return err
	}
	plugins, err := host.Init(cfg, host.Options{Log: a.logger(slog.LevelWarn), Secrets: &a.secrets})
	if err == nil {
		err = plugins.Close(cmd.Context())
	}
	if err != nil {
		return err
	}
	if a.json {
		return a.print(struct {
			Files   []string `json:"files"`
			Plugins int      `json:"plugins"`
			Agents  int      `json:"agents"`
		}{cfg.Files, len(cfg.Plugins), len(cfg.Agents)})
	}
	_, err = fmt.Fprintf(a.out, "ok: %s, %s (%s)\n", render.Count(len(cfg.Agents), "agent"), render.Count(len(cfg.Plugins), "plugin"), cmp.Or(strings.Join(cfg.Files, ", "), "no config file"))
	return err
}

func (a *app) showConfig(*cobra.Command, []string) error {
	cfg, err := a.loadConfig()
	if err != nil {
		return err
	}
	if a.json {
		return a.print(cfg.Show())
	}
	_, err = fmt.Fprintln(a.out, strings.TrimSuffix(render.Inert(cfg.Show().String()), "\n"))
	return err
}

func (a *app) showSchema(*cobra.Command, []string) error {
	factories, err := config.Factories(a.configs, a.factories)
	if err != nil {
		return err
	}
	schema, err := config.JSONSchema(factories)
	if err != nil {
		return err
	}
	return a.print(schema)
}
