// Package mcp is the "mcp" toolset, which offers the tools of a Model Context Protocol server.
//
// A link is one connection, over stdio or streamable HTTP. The toolset keeps one link up and a
// catalog of the server's tools, and follows each call to know whether the server may have seen it.
package mcp

import (
	"log/slog"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reel/reel/pkg/child"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

const (
	version = "1"
	// maxMessage leaves room for the largest result, escaped, and for its structured copy.
	maxMessage = 4 * events.MaxValue
)

type settings struct {
	Command         []string          `json:"command,omitempty" jsonschema:"A server to run, which speaks over standard input and output."`
	Env             map[string]string `json:"env,omitempty" jsonschema:"With command: variables to add to the server's minimal environment."`
	Dir             string            `json:"dir,omitzero" jsonschema:"With command: the working directory. The default is the config file's folder."`
	URL             string            `json:"url,omitzero" jsonschema:"A server to reach over streamable HTTP, in place of command."`
	Headers         map[string]string `json:"headers,omitempty" secret:"true" jsonschema:"With url: headers for every request, such as Authorization."`
	Only            []string          `json:"only,omitempty" jsonschema:"Offer just these tools, by the server's names."`
	IdempotentTools []string          `json:"idempotent_tools,omitempty" jsonschema:"Tools that may be repeated, by the server's names."`
	TrustHints      bool              `json:"trust_hints,omitzero" jsonschema:"Believe the server when it calls a tool read-only or idempotent."`
}

// Factory makes MCP toolsets.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "mcp", Version: version, Kind: plugin.KindTool,
		Summary: "Offers the tools of an MCP server, over stdio or streamable HTTP",
	}, newToolset)
}

func newToolset(env plugin.Env, s settings) (*toolset, error) {
	transport, err := s.transport(env.Dir, env.Log)
	if err != nil {
		return nil, err
	}
	t := &toolset{
		name: env.Name, settings: s, log: env.Log,
		dialer: dialer{transport: transport, probe: 3 * time.Second},
	}
	t.catalog.Store(&catalog{})
	t.state.Store(&state{down: errNotStarted, over: make(chan struct{})})
	return t, nil
}

func (s settings) transport(base string, log *slog.Logger) (sdk.Transport, error) {
	misplaced := func(key, problem string) (sdk.Transport, error) {
		return nil, &plugin.SettingError{Key: key, Problem: problem}
	}
	switch remote := s.URL != ""; {
	case remote == (s.Command != nil):
		return misplaced("command", `give either "command" or "url"`)
	case remote && s.Env != nil:
		return misplaced("env", `goes with "command", not "url"`)
	case remote && s.Dir != "":
		return misplaced("dir", `goes with "command", not "url"`)
	case remote:
		return newHTTPTransport(s.URL, s.Headers)
	case s.Headers != nil:
		return misplaced("headers", `go with "url", not "command"`)
	}
	program, err := child.NewProgram(base, s.Command, s.Dir, s.Env)
	return &stdioTransport{program, log}, err
}
