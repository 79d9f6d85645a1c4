package cli

import (
	"bufio"
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/reel/reel/pkg/events"
)

func (a *app) exportCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use: "export SESSION...|--all", Short: "Write sessions as JSON Lines that need nothing else to be read, verified or replayed",
		RunE: func(cmd *cobra.Command, args []string) error {
			if format != "jsonl" {
				return usageError("the format %q is not jsonl", format)
			}
			return a.withSelection(cmd, args, func(sources []source) error { return a.export(cmd, sources) })
		},
	}
	addSelectionFlags(command)
	command.Flags().StringVar(&format, "format", "jsonl", "jsonl: the events as they are stored")
	return command
}

// export writes what is readable of a damaged session too, and goes on to the others before it fails.
func (a *app) export(cmd *cobra.Command, sources []source) error {
	type log struct {
		records []events.Record
		damage  *events.CorruptError
	}
	out := bufio.NewWriterSize(a.out, 1<<16)
	var damages []error
	err := inOrder(cmd.Context(), sources, func(s source) (l log, err error) {
		l.records, l.damage, err = s.events(cmd.Context())
		return l, err
	}, func(l log) (err error) {
		if a.printed = true; l.damage != nil {
			damages = append(damages, l.damage)
		}
		for _, record := range l.records {
			_, _ = out.Write(record.Line)
			err = out.WriteByte('\n') // the first error sticks
		}
		return err
	})
	return cmp.Or(out.Flush(), err, errors.Join(damages...))
}
