package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/dataset"
	"github.com/reel/reel/internal/recorded"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/pkg/events"
)

// exportFormat writes a session, and counts the lines.
type exportFormat func(io.Writer, []events.Record) (int, error)

var exportFormats = map[string]exportFormat{"jsonl": writeEvents, "eval": dataset.WriteCases, "sft": dataset.WriteExamples}

func writeEvents(w io.Writer, records []events.Record) (_ int, err error) {
	for i := 0; i < len(records) && err == nil; i++ {
		if _, err = w.Write(records[i].Line); err == nil {
			_, err = io.WriteString(w, "\n")
		}
	}
	return len(records), err
}

// onTerminal has a format write each session to a terminal, where its bytes must not act.
func onTerminal(screen io.Writer, write exportFormat) exportFormat {
	return func(_ io.Writer, records []events.Record) (int, error) {
		var session bytes.Buffer
		lines, err := write(&session, records)
		return lines, cmp.Or(err, render.Verbatim(screen, session.Bytes()))
	}
}

func (a *app) exportCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use: "export SESSION...|--all", Short: "Write sessions as JSON Lines: whole logs, evaluation cases or fine-tuning examples",
		RunE: func(cmd *cobra.Command, args []string) error {
			write := exportFormats[format]
			if write == nil {
				return usageError("the format %.40q is not one of jsonl, eval and sft", format)
			}
			return a.withSelection(cmd, args, func(sources []source) error { return a.export(cmd, sources, write) })
		},
	}
	addSelectionFlags(command)
	command.Flags().StringVar(&format, "format", "jsonl", "jsonl: the events as they are stored; eval: a case for each turn; sft: OpenAI's fine-tuning form")
	return command
}

// export writes what is readable of a damaged session too, and goes on to the others before it fails.
func (a *app) export(cmd *cobra.Command, sources []source, write exportFormat) error {
	type log struct {
		records []events.Record
		damage  error
	}
	out := bufio.NewWriterSize(a.out, 1<<16)
	progress := render.NewProgress(a.err, len(sources), "session")
	if terminal.Is(a.out) {
		write, progress = onTerminal(a.out, write), render.NewProgress(io.Discard, 0, "")
	}
	var damages []error
	lines := 0
	err := inOrder(cmd.Context(), sources, func(s source) (log, error) {
		records, damage, err := s.events(cmd.Context())
		if _, partial := errors.AsType[*recorded.Partial](err); partial {
			return log{nil, err}, nil // without its header, the part would read as damaged
		}
		if damage != nil {
			return log{records, damage}, nil
		}
		return log{records: records}, err
	}, func(l log) error {
		if a.printed = true; l.damage != nil {
			damages = append(damages, l.damage)
		}
		written, err := write(out, l.records)
		lines += written
		progress.Add(1)
		if damage, ok := errors.AsType[*events.CorruptError](err); ok {
			damages, err = append(damages, damage), nil
		}
		return err
	})
	if progress.Close(); lines == 0 && len(sources) > 0 && err == nil && len(damages) == 0 {
		fmt.Fprintln(a.err, "nothing is written: no turn of these sessions suits the format")
	}
	return cmp.Or(out.Flush(), err, errors.Join(damages...))
}
