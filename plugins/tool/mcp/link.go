package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// oldProtocol is the last revision that opens with "initialize" and not "server/discover".
	oldProtocol = "2025-11-25"
	maxPages    = 1000
)

// link is one connection to the server.
type link struct {
	session *sdk.ClientSession
	// changed is signalled when the server says that its tools have changed.
	changed chan struct{}
	// alive ends, with the cause, when lose is called.
	alive context.Context
	lose  context.CancelCauseFunc
}

// dialer makes links to servers of any age.
type dialer struct {
	transport sdk.Transport
	// probe is how long a server may be silent about "server/discover" before it is taken for an old one.
	probe time.Duration
}

// dial needs a ctx with a deadline.
func (d dialer) dial(ctx context.Context) (*link, error) {
	deadline, _ := ctx.Deadline()
	patience := time.Until(deadline)
	first, cancel := context.WithTimeout(ctx, patience/2)
	defer cancel()
	l, err := d.open(first, "", d.probe)
	if err == nil || ctx.Err() != nil {
		return l, err
	}
	// Some old servers exit or hang once they are probed, so start afresh without the probe.
	l, err = d.open(ctx, oldProtocol, 0)
	if serverError(err) != nil {
		// It is alive and refuses the old protocol: a new server that was too slow for the probe.
		return d.open(ctx, "", patience)
	}
	return l, err
}

func (d dialer) open(ctx context.Context, protocol string, probe time.Duration) (*link, error) {
	conn, err := d.transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	l := &link{changed: make(chan struct{}, 1)}
	client := sdk.NewClient(&sdk.Implementation{Name: "reel", Version: version}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{}, // the default offers roots
		// The SDK would send a call again by itself.
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case l.changed <- struct{}{}:
			default:
			}
		},
	})
	client.AddSendingMiddleware(limitProbe(probe))

	// Parts of the SDK's handshake ignore ctx.
	keep := context.AfterFunc(ctx, func() { conn.Close() })
	l.session, err = client.Connect(ctx, connected{conn}, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
	if !keep() {
		err = fmt.Errorf("the server did not answer: %w", ctx.Err())
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	l.alive, l.lose = context.WithCancelCause(context.Background())
	go func() { l.lose(l.session.Wait()) }()
	return l, nil
}

// limitProbe makes silence an error, on which the SDK falls back to "initialize".
func limitProbe(limit time.Duration) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "server/discover" {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, limit)
				defer cancel()
			}
			return next(ctx, method, request)
		}
	}
}

// connected is a transport whose connection is already made.
type connected struct{ conn sdk.Connection }

func (c connected) Connect(context.Context) (sdk.Connection, error) { return c.conn, nil }

// list reads every page of tools, and stops at a cursor that it has seen before.
func (l *link) list(ctx context.Context) ([]*sdk.Tool, error) {
	ctx, d := follow(ctx)
	var tools []*sdk.Tool
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor]; {
		if seen[cursor] = true; len(seen) > maxPages {
			return nil, fmt.Errorf("the server's list of tools has more than %d pages", maxPages)
		}
		page, err := l.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			if d.broke(err) {
				l.lose(err)
			}
			return nil, err
		}
		tools, cursor = append(tools, page.Tools...), page.NextCursor
	}
	return tools, nil
}

// serverError returns the error that the server answered with, or nil if err arose on our side.
func serverError(err error) *jsonrpc.Error {
	// The SDK reports a failed HTTP exchange as a JSON-RPC error of its own.
	const rejectedByTransport = -32005
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || answer.Code == rejectedByTransport && answer.Message == "rejected by transport" {
		return nil
	}
	return answer
}
