package cli

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/recorded"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/services/replayer"
)

func (a *app) showCommand() *cobra.Command {
	var request uint64
	var only string
	var full bool
	command := &cobra.Command{
		Use: "show SESSION|FILE", Short: "Print a session's timeline, or the exact body of a model request", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSelection(cmd, args, func(all []source) error {
				var sources []source
				for _, s := range all {
					if only == "" || s.id == only {
						sources = append(sources, s)
					}
				}
				switch {
				case len(sources) == 0:
					return usageError("%s holds no session %q", args[0], only)
				case !cmd.Flags().Changed("request"):
					return a.showTimelines(cmd, sources, full)
				case len(sources) > 1:
					return usageError("%s holds %d sessions: pick one with --session", args[0], len(sources))
				}
				return a.showRequest(cmd, sources[0], request)
			})
		},
	}
	command.Flags().Uint64Var(&request, "request", 0, "print only the body that was sent for the model_request with this `seq`")
	command.Flags().StringVar(&only, "session", "", "the `id` of one session in the file")
	command.Flags().BoolVar(&full, "full", false, "do not shorten messages, arguments, results and reasoning")
	return command
}

func (a *app) showTimelines(cmd *cobra.Command, sources []source, full bool) (damaged error) {
	out := terminal.NewBuffer(a.out)
	var lines []jsontext.Value
	for i, s := range sources {
		records, damage, err := s.events(cmd.Context())
		partial, isPartial := errors.AsType[*recorded.Partial](err)
		if err != nil && !isPartial {
			return err
		}
		if damage != nil && damaged == nil {
			damaged = damage
		}
		if a.json {
			if isPartial {
				a.tell([]string{partial.Error()})
			}
			for _, record := range records {
				lines = append(lines, record.Line)
			}
			continue
		}
		if i > 0 {
			fmt.Fprintln(out)
		}
		if isPartial {
			render.Partial(out, partial)
		}
		render.Timeline(out, records, full)
	}
	if a.json {
		return cmp.Or(a.print(lines), damaged)
	}
	return cmp.Or(out.Flush(), damaged)
}

func (a *app) showRequest(cmd *cobra.Command, s source, seq uint64) error {
	records, damage, err := s.events(cmd.Context())
	if err != nil {
		return err
	}
	factories, _ := config.Factories(a.configs, a.factories) // reading needs no config, so a broken one is passed over
	body, err := replayer.RequestBody(cmp.Or(factories, a.factories), records, seq)
	if err != nil && damage != nil {
		return damage
	}
	if err == nil {
		err = render.Verbatim(a.out, body)
	}
	return err
}
