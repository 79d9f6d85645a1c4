package cli

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// A completion reads the latest sessions only, and gives up before the shell seems to hang.
const (
	maxScanned, maxOffered = 5000, 100
	completionPatience     = 3 * time.Second
)

// addCompletions teaches the shell every command's arguments and flags, by their names.
func (a *app) addCompletions(root *cobra.Command) {
	var types []string
	for _, t := range events.Types() {
		types = append(types, string(t))
	}
	yaml := cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
	byFlag := map[string]cobra.CompletionFunc{
		"config": yaml, "against": yaml, "data": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		"log-level": oneOf("debug", "info", "warn", "error"), "log-format": oneOf("text", "json"),
		"status": oneOf(client.Statuses...), "since": oneOf("1h", "1d", "7d", "30d"),
		"mode": oneOf("queue", "steer", "interrupt", "reject"), "outcome": oneOf("succeeded", "failed"),
		"format": oneOf(slices.Sorted(maps.Keys(exportFormats))...),
		"by":     listOf("user", "agent", "model", "day", "label:"), "type": listOf(types...),
		"session": a.completeSession, "parent": a.completeSession, "fork-of": a.completeSession,
		"agent": a.completeAgent, "model": a.completeModel,
		"user": a.completeFrom(func(s *protocol.Summary) []string { return []string{s.User} }),
		"tool": a.completeFrom(func(s *protocol.Summary) []string { return s.Tools }),
	}
	for _, command := range append(root.Commands(), root) {
		register := func(flag *pflag.Flag) {
			if complete := byFlag[flag.Name]; complete != nil {
				_ = command.RegisterFlagCompletionFunc(flag.Name, complete) // it fails only for a flag that has its own
			}
		}
		command.Flags().VisitAll(register)
		command.PersistentFlags().VisitAll(register)
		switch {
		case command.ValidArgs != nil || command.HasSubCommands():
		case strings.Contains(command.Use, "SESSION"):
			command.ValidArgsFunction = a.completeArgument
		case !strings.Contains(command.Use, "FILE"):
			command.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
	standAloneInBash(root)
}

func oneOf(values ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return starting(typed, values), cobra.ShellCompDirectiveNoFileComp
	}
}

// listOf completes the last of several values with commas between.
func listOf(values ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (lists []string, _ cobra.ShellCompDirective) {
		for _, value := range values {
			lists = append(lists, typed[:strings.LastIndexByte(typed, ',')+1]+value)
		}
		return starting(typed, lists), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}

// starting returns the values that start with what was typed, once each. It leaves out those that a shell could take for more than a word.
func starting(typed string, values []string) []string {
	values = slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		return !strings.HasPrefix(value, typed) || !plainWord.MatchString(strings.ReplaceAll(value, "@", "."))
	})
	slices.Sort(values)
	return slices.Compact(values)
}

func (a *app) completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 && !strings.Contains(cmd.Use, "...") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ids, directive := a.completeSession(cmd, args, typed)
	if len(ids) == 0 && strings.Contains(cmd.Use, "FILE") {
		directive = cobra.ShellCompDirectiveDefault
	}
	return ids, directive
}

// completeSession offers the latest sessions that the command could act on, each with its status and title.
func (a *app) completeSession(cmd *cobra.Command, args []string, typed string) (ids []string, _ cobra.ShellCompDirective) {
	filter := map[string]protocol.Filter{"approve": {Status: events.Waiting}, "deny": {Status: events.Waiting}, "resolve": {Unknown: true}}[cmd.Name()]
	for _, s := range a.latestSessions(cmd, filter) {
		over := s.Status != events.Running && s.Status != events.Waiting
		if strings.HasPrefix(s.SessionID, typed) && !slices.Contains(args, s.SessionID) && (cmd.Name() != "cancel" || !over) && len(ids) < maxOffered {
			ids = append(ids, cobra.CompletionWithDesc(s.SessionID, string(s.Status)+": "+description(s.Title)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// description is a user's text as a shell may show it. Some completion scripts expand what they are given.
func description(text string) string {
	return strings.NewReplacer("$", "＄", "`", "'", `\`, "/").Replace(render.Line(text, 50))
}

func (a *app) completeFrom(values func(*protocol.Summary) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (all []string, _ cobra.ShellCompDirective) {
		for _, s := range a.latestSessions(cmd, protocol.Filter{}) {
			all = append(all, values(&s)...)
		}
		return starting(typed, all), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) latestSessions(cmd *cobra.Command, filter protocol.Filter) (found []protocol.Summary) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	if a.err = io.Discard; a.check(&a.secrets) == nil { // the line's flags have been read only now
		_ = a.onStored(ctx, nil, forListing, func(n *node.Node) (err error) {
			found, err = n.Client.List(ctx, filter, maxScanned)
			return err
		})
	}
	return found
}

// completeAgent offers the config's agents, or with no config those that sessions have had.
func (a *app) completeAgent(cmd *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	cfg, err := a.loadConfig()
	if err != nil {
		return a.completeFrom(func(s *protocol.Summary) []string { return s.Agents })(cmd, args, typed)
	}
	for _, agent := range cfg.Agents {
		names = append(names, agent.Name)
	}
	return starting(typed, names), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeModel(cmd *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	cfg, err := a.loadConfig()
	if err != nil {
		return a.completeFrom(func(s *protocol.Summary) []string { return s.Models })(cmd, args, typed)
	}
	for _, p := range cfg.Plugins {
		if p.Address().Kind == plugin.KindModel {
			names = append(names, p.Name)
		}
	}
	return starting(typed, names), cobra.ShellCompDirectiveNoFileComp
}
