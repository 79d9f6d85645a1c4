package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/pace"
	"github.com/reel/reel/internal/recorded"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// source is one session to read: from a file, or else from the node's log.
type source struct {
	id   string
	file recorded.Log
	node *node.Node
	// spool, if set, is a quicker way to that log.
	spool *sessionlog.Spool
	pacer *pace.Pacer
}

// events returns the session's events. If it is damaged, it returns those before the damage, and the damage.
// If recordings hold only part of it, it returns that part, and a *recorded.Partial as the error.
func (s source) events(ctx context.Context) (records []events.Record, damage *events.CorruptError, err error) {
	s.pacer.Yield(ctx)
	switch {
	case s.file != nil:
		records, err = s.file.Events(s.id)
	case s.spool != nil:
		records, err = s.spool.Read(ctx, s.id)
	default:
		records, err = s.node.Client.Events(ctx, s.id)
	}
	if damage, ok := errors.AsType[*events.CorruptError](err); ok {
		return records, damage, nil
	}
	return records, nil, err
}

func addFilterFlags(command *cobra.Command) {
	for _, filter := range client.Filters {
		command.Flags().String(flagName(filter.Name), "", filter.Usage)
	}
}

func flagName(filter string) string { return strings.ReplaceAll(filter, "_", "-") }

// addSelectionFlags lets a command pick stored sessions with --all and the filters.
func addSelectionFlags(command *cobra.Command) {
	command.Flags().Bool("all", false, "every stored session, or every one that passes the filters")
	command.Flags().Bool("full-speed", false, "with --all, do not slow down for sessions that are running in the data directory")
	addFilterFlags(command)
}

func filterOf(command *cobra.Command) (protocol.Filter, error) {
	return client.ParseFilter(func(name string) string {
		text, _ := command.Flags().GetString(flagName(name))
		return text
	})
}

// distinct returns the arguments in their order, once each.
func distinct(args []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(args), func(arg string) (again bool) {
		again, seen[arg] = seen[arg], true
		return again
	})
}

// isFile tells an argument that names a file from one that names a session.
func isFile(arg string) bool {
	info, err := os.Stat(arg)
	return err == nil && !info.IsDir() || arg == "-" || events.CheckSessionID(arg) != nil
}

// withSelection runs work on the sessions that a command line picks. If it names only files, no server is involved.
func (a *app) withSelection(command *cobra.Command, args []string, work func([]source) error) error {
	ctx := command.Context()
	all, _ := command.Flags().GetBool("all")
	filter, err := filterOf(command)
	filtered := filter != protocol.Filter{}
	switch {
	case err != nil:
		return err
	case all && len(args) > 0:
		return usageError("--all picks every stored session, so it cannot take %.80q too: give one or the other", args[0])
	case !all && len(args) == 0:
		return usageError("name sessions or files, or else give --all")
	case filtered && !all:
		return usageError("filters go with --all")
	}

	var sources []source
	var files recorded.Files
	defer files.Close()
	for _, arg := range distinct(args) {
		if !isFile(arg) {
			sources = append(sources, source{id: arg})
			continue
		}
		if arg == "-" {
			arg = "/dev/stdin"
		}
		file, ids, err := files.Add(arg)
		if err != nil {
			return err
		}
		sources = appendSources(sources, ids, file)
	}
	a.tell(files.Notes)
	if all || len(sources) > 100 {
		// With a small heap the collector would run every few sessions. For a few, this would cost more than it saves.
		defer runtime.KeepAlive(make([]byte, 32<<20))
	}
	if !all && !slices.ContainsFunc(sources, func(s source) bool { return s.file == nil }) {
		return work(sources)
	}

	services := forReading
	snapshots, _ := command.Flags().GetBool("from-snapshot")
	if filtered || snapshots {
		services = forListing
	}
	return a.onStored(ctx, nil, services, func(n *node.Node) error {
		pacer := a.pacer(command, n)
		var spool *sessionlog.Spool
		if elsewhere, _ := command.Flags().GetBool("fleet"); all && !filtered && !snapshots && !elsewhere {
			// Without room for it, or the right to scan the log, the sessions are read one by one.
			if spool, _ = n.Client.Log.Spool(ctx, pacer); spool != nil {
				defer spool.Close()
			}
		}
		if all {
			ids, err := storedIDs(ctx, n, spool, filter)
			if err != nil {
				return err
			}
			sources = appendSources(sources, ids, nil)
		}
		for i := range sources {
			sources[i].node, sources[i].spool, sources[i].pacer = n, spool, pacer
		}
		return work(sources)
	})
}

// tell passes on what a reader should know of some recordings.
func (a *app) tell(notes []string) {
	for _, note := range notes {
		fmt.Fprintln(a.err, render.Inert(note))
	}
}

// pacer returns nil unless a command reads all of an embedded server's log. An outside server has its own cores.
func (a *app) pacer(command *cobra.Command, n *node.Node) *pace.Pacer {
	all, _ := command.Flags().GetBool("all")
	if fullSpeed, _ := command.Flags().GetBool("full-speed"); !all || fullSpeed || a.nats != "" {
		return nil
	}
	return &pace.Pacer{End: n.Client.Log.End, OnFirstRest: func() {
		fmt.Fprintln(a.err, "Slowing down for the sessions that are running in this data directory (--full-speed does not).")
	}}
}

func appendSources(sources []source, ids []string, file recorded.Log) []source {
	sources = slices.Grow(sources, len(ids))
	for _, id := range ids {
		sources = append(sources, source{id: id, file: file})
	}
	return sources
}

func storedIDs(ctx context.Context, n *node.Node, spool *sessionlog.Spool, filter protocol.Filter) (ids []string, err error) {
	if spool != nil {
		return spool.Sessions, nil
	}
	if filter == (protocol.Filter{}) {
		return n.Client.Log.Sessions(ctx) // an audit should not depend on a cache
	}
	for summary, err := range n.Client.Sessions(ctx, filter) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, summary.SessionID)
	}
	slices.Sort(ids)
	return ids, nil
}
