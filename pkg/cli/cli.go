// Package cli is reel's command line. A binary with plugins of one's own is a few lines:
//
//	func main() { os.Exit(cli.Main(append(plugins.BuiltIn(), mytool.Factory())...)) }
package cli

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/logfile"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/secret"
	"github.com/reel/reel/internal/terminal"
	"github.com/reel/reel/internal/version"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// exit is an exit code. As an error, it ends a command that has already said why.
type exit int

const (
	exitFailed  exit = 1
	exitUsage   exit = 2
	exitWaiting exit = 3
)

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// app is one run of the command line.
type app struct {
	settings
	factories *registry.Registry
	secrets   secret.Set
	in        *os.File
	out, err  io.Writer
	// impatient ends at the second signal: whatever is draining is then cut short.
	impatient context.Context
	signals   chan os.Signal
	// interrupt, if set, takes the next Ctrl-C.
	interrupt atomic.Pointer[context.CancelCauseFunc]
	editor    *terminal.Editor
	// running says that the usage was accepted, and printed that standard output has its JSON document.
	running, printed bool
	// place is the flags to repeat in a command that reel suggests.
	place string
	// command is the one that the arguments named.
	command *cobra.Command
	// unwritten is why standard output lacks part of a reply.
	unwritten error
}

// Main runs the command line of the process with these plugins, and returns the exit code.
func Main(factories ...plugin.Factory) int {
	a := &app{in: os.Stdin, out: os.Stdout, err: os.Stderr}
	var err error
	if a.factories, err = registry.New(factories...); err == nil {
		a.command, err = a.root().ExecuteContextC(a.trapSignals())
	}
	return int(a.report(err))
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use: "reel", Short: "Run LLM agents on an event log, and replay them", Version: version.String(),
		Example: `  reel run -c examples/support/reel.yaml "Where is order 1042?"
  reel sessions
  reel replay --all`,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			a.running, a.place = true, placeFlags(cmd.Flags())
			if err := refuseEmpty(cmd.Flags()); err != nil {
				return err
			}
			return a.check(&a.secrets)
		},
	}
	a.register(root.PersistentFlags())
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	cobra.EnableCommandSorting = false
	group("Run agents:", a.runCommand(), a.forkCommand(), a.serveCommand())
	group("Read sessions:", a.sessionsCommand(), a.showCommand(), a.exportCommand(), a.importCommand(), a.evalCommand(), a.replayCommand(), a.verifyCommand())
	group("Watch the fleet:", a.usageCommand(), a.failuresCommand(), a.tailCommand())
	group("Operate sessions:", a.approveCommand(true), a.approveCommand(false), a.resolveCommand(), a.cancelCommand(), a.feedbackCommand())
	group("Keep and remove:", a.archiveCommand(), a.eraseCommand())
	group("Inspect the set-up:", a.configCommand(), a.pluginsCommand(), a.workersCommand(), a.keygenCommand())
	a.addCompletions(root)
	return root
}

// report says what went wrong, if anything, and returns the exit code.
func (a *app) report(err error) exit {
	code, said := errors.AsType[exit](err)
	if err == nil || said {
		return code
	}
	message := a.secrets.Redact(err.Error())
	a.complain(message)
	if (a.json || !a.running && slices.Contains(os.Args, "--json")) && !a.printed { // bad usage may come before the flag is read
		_ = a.print(struct {
			Error string `json:"error"`
		}{message})
	}
	_, badConfig := errors.AsType[*config.Error](err)
	_, badFile := errors.AsType[*logfile.Error](err)
	if !a.running && a.command != nil {
		if a.command.HasParent() {
			fmt.Fprintln(a.err, "Usage:", a.command.UseLine())
		}
		fmt.Fprintf(a.err, "Run '%s --help' for more.\n", a.command.CommandPath())
	}
	if !a.running || badConfig || badFile || protocol.Is(err, protocol.CodeInvalid) || protocol.Is(err, protocol.CodeTooLarge) {
		return exitUsage
	}
	return exitFailed
}

func (a *app) complain(message string) {
	fmt.Fprintln(a.err, render.Paint(a.err, terminal.Red, "reel:"), render.Inert(a.secrets.Redact(message)))
}

// print writes the command's one JSON document.
func (a *app) print(document any) error {
	a.printed = true
	data, err := json.Marshal(document, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	_, writeErr := fmt.Fprintln(a.out, render.InertJSON(string(data)))
	return cmp.Or(err, writeErr)
}

// usageError is a fault in the command line or its input.
func usageError(format string, args ...any) error {
	return protocol.Errorf(protocol.CodeInvalid, format, args...)
}
