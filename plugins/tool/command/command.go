// Package command is the "command" tool, which runs a program for each call.
package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/child"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

type settings struct {
	Command []string          `json:"command" jsonschema:"The program and its arguments. No shell reads them."`
	Env     map[string]string `json:"env,omitempty" jsonschema:"Variables to add to the program's minimal environment."`
	Dir     string            `json:"dir,omitzero" jsonschema:"The working directory. The default is the config file's folder."`
	Probe   []string          `json:"probe,omitempty" jsonschema:"A program that says what became of a call whose outcome is unknown."`
}

// Factory makes command tools.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "command", Version: "1", Kind: plugin.KindTool,
		Summary: "Runs a program, with the arguments as JSON on its standard input",
	}, newTool)
}

type tool struct {
	program child.Program
	// probe runs like a call, and may be nil.
	probe *tool
}

func newTool(env plugin.Env, s settings) (*tool, error) {
	program, err := child.NewProgram(env.Dir, s.Command, s.Dir, s.Env)
	t := &tool{program: program}
	if err != nil || s.Probe == nil {
		return t, err
	}
	if len(s.Probe) == 0 || s.Probe[0] == "" || slices.Equal(s.Probe, s.Command) {
		return nil, &plugin.SettingError{Key: "probe", Problem: "name a program and its arguments, other than the command itself"}
	}
	program.Command = s.Probe
	t.probe = &tool{program: program}
	return t, nil
}

// CanProbe implements plugin.Prober.
func (t *tool) CanProbe() bool { return t.probe != nil }

// Probe implements plugin.Prober.
func (t *tool) Probe(ctx context.Context, call plugin.ToolCall) (plugin.Finding, error) {
	result, err := t.probe.Call(ctx, call)
	switch {
	case err != nil:
		return plugin.Finding{}, err
	case result.IsError:
		return plugin.Finding{}, errors.New(result.Content)
	}
	return plugin.ParseFinding([]byte(result.Content))
}

func (t *tool) Call(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	if err := ctx.Err(); err != nil {
		return plugin.ToolResult{}, notStarted(err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &output{stop: stop}, &child.Tail{}
	process, err := t.program.Start(stdout, stderr,
		"REEL_TOOL="+call.Tool, "REEL_IDEMPOTENCY_KEY="+call.Key, "REEL_SESSION_ID="+call.SessionID,
		"REEL_USER="+call.User, "TRACEPARENT="+call.Traceparent)
	if err != nil {
		return plugin.ToolResult{}, notStarted(err)
	}
	go func() {
		defer process.Stdin.Close()
		_, _ = process.Stdin.Write(call.Arguments) // a program need not read its input
	}()

	select {
	case <-process.Done():
		return t.answer(process.Wait(), stdout.text.String(), stderr)
	case <-ctx.Done():
		process.Terminate()
		return plugin.ToolResult{}, t.stopped(context.Cause(ctx), stderr)
	}
}

// answer reads the outcome of a program that ended without our help.
func (t *tool) answer(err error, stdout string, stderr *child.Tail) (plugin.ToolResult, error) {
	if err == nil {
		return plugin.ToolResult{Content: stdout}, nil
	}
	report := stderr.After(fmt.Sprintf("%s: %v", t.program.Command[0], err))
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || !exit.Exited() {
		return plugin.ToolResult{}, &events.Failure{Kind: events.KindPlugin, Message: report, Retryable: true}
	}
	// Many programs explain a failure on standard output.
	if stdout != "" {
		report += "\nstandard output:\n" + strings.ToValidUTF8(stdout, "\uFFFD")
	}
	return plugin.ToolResult{Content: report, IsError: true}, nil
}

// stopped explains why we ended a program.
func (t *tool) stopped(cause error, stderr *child.Tail) *events.Failure {
	failure := &events.Failure{Kind: events.KindCancelled}
	why := "the call was cancelled"
	switch {
	case errors.Is(cause, context.DeadlineExceeded):
		failure.Kind, failure.Retryable, why = events.KindTimeout, true, "it timed out"
	case errors.Is(cause, events.ErrTooLarge):
		failure.Kind, why = events.KindTooLarge, "its output is "+cause.Error()
	}
	failure.Message = stderr.After(fmt.Sprintf("%s was stopped: %s", t.program.Command[0], why))
	return failure
}

// notStarted is retryable unless the program is missing or not executable: a machine can also be
// out of processes or descriptors for a moment.
func notStarted(err error) *events.Failure {
	lasting := errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
	return &events.Failure{Kind: events.KindPlugin, Message: err.Error(), NotRun: true, Retryable: !lasting}
}
