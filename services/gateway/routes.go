package gateway

import (
	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/internal/completions"
	"github.com/reel/reel/pkg/protocol"
)

// routes is the whole API. The mux, the checks of roles and parameters, and the OpenAPI document all come from it.
func (g *Gateway) routes() []route {
	command := parameters{waitParam, keyParam}
	return []route{{
		pattern: "POST /v1/sessions/{id}/messages", name: "sendMessage", summary: "Send a message, and create the session if it is new",
		roles: access.Speakers, endpoint: typed(g.postMessage).traced(), params: append(command, traceParam), accepts: true,
	}, {
		pattern: "GET /v1/sessions/{id}", name: "getTurn", summary: "Get the latest turn, or that of one message",
		roles: access.AllRoles, endpoint: typed(g.getSession), params: parameters{messageParam, waitParam},
	}, {
		pattern: "GET /v1/sessions/{id}/events", name: "getEvents", summary: "Read the log, or follow it with the reply's tokens",
		roles: access.AllRoles, endpoint: raw(g.getEvents), params: parameters{afterSeqParam, resumeParam},
		forms: []form{
			streamOf(jsonLines, event{}), streamOf(eventStream, event{}, protocol.Delta{}, protocol.Retraction{}, protocol.Verdict{}),
		},
	}, {
		pattern: "GET /v1/sessions/{id}/requests/{seq}", name: "getRequestBody", summary: "Get the exact body that was sent for a model_request",
		roles: access.Overseers, endpoint: raw(g.getRequestBody), forms: []form{{mediaType: jsonType}},
	}, {
		pattern: "POST /v1/sessions/{id}/cancel", name: "cancel", summary: "End the running turn",
		roles: access.Speakers, endpoint: typed(g.cancel), params: command,
	}, {
		pattern: "POST /v1/sessions/{id}/feedback", name: "giveFeedback", summary: "Rate or correct a turn",
		roles: access.Speakers, endpoint: typed(g.feedback), params: command,
	}, {
		pattern: "POST /v1/sessions/{id}/approve", name: "approve", summary: "Let a waiting call run",
		roles: access.Operator, endpoint: g.judge(true), params: command, optionalBody: true,
	}, {
		pattern: "POST /v1/sessions/{id}/deny", name: "deny", summary: "Refuse a waiting call",
		roles: access.Operator, endpoint: g.judge(false), params: command, optionalBody: true,
	}, {
		pattern: "POST /v1/sessions/{id}/resolve", name: "resolve", summary: "Say what became of a call whose outcome is unknown",
		roles: access.Operator, endpoint: typed(g.resolve), params: command,
	}, {
		pattern: "POST /v1/sessions/{id}/fork", name: "fork", summary: "Run a session on from an earlier event, as a new session",
		roles: access.Operator, endpoint: typed(g.fork), params: parameters{waitParam}, accepts: true,
	}, {
		pattern: "POST /v1/sessions/{id}/replay", name: "replay", summary: "Decide a session again, and compare",
		roles: access.Auditor, endpoint: typed(g.replay), params: parameters{snapshotParam},
	}, {
		pattern: "POST /v1/erase", name: "erase", summary: "Erase a session or a user's sessions, with their children and forks",
		roles: access.Operator, endpoint: typed(g.erase),
	}, {
		pattern: "GET /v1/sessions", name: "listSessions", summary: "List sessions, newest first",
		roles: access.Overseers, endpoint: typed(g.listSessions), params: filters(limitParam, afterPageParam, formatParam), forms: []form{csvForm},
	}, {
		pattern: "GET /v1/usage", name: "getUsage", summary: "Sum tokens, calls and cost",
		roles: access.Overseers, endpoint: typed(g.getUsage), params: filters(byParam, formatParam), forms: []form{csvForm},
	}, {
		pattern: "GET /v1/failures", name: "getFailures", summary: "Group failures by their cause",
		roles: access.Overseers, endpoint: typed(g.getFailures), params: filters(limitParam, formatParam), forms: []form{csvForm},
	}, {
		pattern: "GET /v1/tail", name: "tail", summary: "Follow the events of all sessions",
		roles: access.Overseers, endpoint: raw(g.getTail), params: filters(typeParam, afterIDParam, resumeParam),
		forms: []form{streamOf(jsonLines, event{}), streamOf(eventStream, event{}, protocol.Verdict{})},
	}, {
		pattern: "GET /v1/workers", name: "listWorkers", summary: "List the services and workers that are alive",
		roles: access.Overseers, endpoint: typed(g.listWorkers),
	}, {
		pattern: "POST /v1/chat/completions", name: "createChatCompletion", summary: "Answer a conversation as OpenAI's API does, in a new session",
		roles: access.Speakers, endpoint: typed(g.chat).traced(), params: parameters{keyParam, resumeParam, traceParam}, openAI: true,
		forms: []form{streamOf(eventStream, completions.ChatChunk{}, completions.ChatRefusal{})},
	}, {
		pattern: "GET /v1/models", name: "listModels", summary: "List the agents, as OpenAI's API lists models",
		roles: access.AllRoles, endpoint: typed(g.listModels), openAI: true,
	}, {
		pattern: "GET /v1/models/{model}", name: "getModel", summary: "Get one agent",
		roles: access.AllRoles, endpoint: typed(g.getModel), openAI: true,
	}, {
		pattern: "GET /v1/openapi.json", name: "getOpenAPI", summary: "Get this document",
		roles: access.AllRoles, endpoint: raw(g.getOpenAPI), forms: []form{{mediaType: jsonType}},
	}}
}
