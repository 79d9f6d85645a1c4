package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/logfile"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/transcript"
	"github.com/reel/reel/pkg/events"
)

type importReport struct {
	Sessions  int          `json:"sessions"`
	Imported  int          `json:"imported"`
	Extended  int          `json:"extended"`
	Unchanged int          `json:"unchanged"`
	Failed    []importNote `json:"failed"`
	Notes     []importNote `json:"notes"`
}

type importNote struct {
	File      string `json:"file"`
	Line      int    `json:"line,omitzero"`
	SessionID string `json:"session_id,omitzero"`
	Reason    string `json:"reason"`
}

func (n importNote) String() string {
	if n.Line > 0 {
		return fmt.Sprintf("%s:%d: %s", n.File, n.Line, n.Reason)
	}
	return n.File + ": " + n.Reason
}

func (a *app) importCommand() *cobra.Command {
	var name string
	command := &cobra.Command{
		Use: "import FILE...", Short: "Store exported sessions, or Chat Completions transcripts", Args: cobra.MinimumNArgs(1),
		Long: `Import takes JSON Lines: what reel export or a jsonl observer wrote, or one {"id", "messages", "tools"} on each line.
It calls no model and runs no tool, and importing a file again adds nothing. "-" is standard input.`,
		Example: "  reel import backup.jsonl\n  reel import -c reel.yaml --agent support traffic.jsonl",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.importFiles(cmd.Context(), args, name) },
	}
	command.Flags().StringVar(&name, "agent", "", "the `agent` that transcripts are logged as")
	return command
}

// openInput opens a file, or for "-" standard input. Either may be compressed.
func (a *app) openInput(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(logfile.Plain(a.in)), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, &logfile.Error{Path: path, Err: errors.Unwrap(err)}
	}
	return struct {
		io.Reader
		io.Closer
	}{logfile.Plain(file), file}, nil
}

func (a *app) importFiles(ctx context.Context, paths []string, name string) error {
	for _, path := range paths { // a misspelt name should not create a data directory
		if _, err := os.Stat(path); err != nil && path != "-" {
			return &logfile.Error{Path: path, Err: errors.Unwrap(err)}
		}
	}
	im := &importer{app: a, agent: sync.OnceValues(func() (*events.Agent, error) { return a.importAgent(name) })}
	im.progress = render.NewFileProgress(a.err, paths, "session")
	defer im.recordings.Close()
	err := a.asGuest(ctx, nil, forOperating, func(n *node.Node) error {
		stop := im.start(ctx, n)
		defer stop()
		for _, path := range paths {
			err := im.file(path)
			if bad, ok := errors.AsType[*logfile.Error](err); ok {
				im.fail(importNote{File: path}, bad.Err, exitUsage)
			} else if err != nil {
				return err
			}
		}
		im.storeRecordings()
		return nil
	})
	if err = cmp.Or(err, im.halted); err != nil {
		return err
	}
	return im.finish()
}

func (a *app) importAgent(name string) (*events.Agent, error) {
	if a.noConfig() {
		return transcript.Bare(name), nil
	}
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	outline, _, err := agent.Outline(cfg, name)
	return outline, err
}
