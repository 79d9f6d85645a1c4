package completions

import (
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Head is what a completion and its chunks have in common.
type Head struct {
	ID        string `json:"id"`
	Object    string `json:"object"`
	Created   int64  `json:"created"`
	Model     string `json:"model"`
	SessionID string `json:"session_id" jsonschema:"The session that records the call."`
}

// IDPrefix and the id of its session make the id of a completion.
const IDPrefix = "chatcmpl-"

func newHead(object, session, agent string) Head {
	return Head{ID: IDPrefix + session, Object: object, Created: time.Now().Unix(), Model: agent, SessionID: session}
}

// ChatCompletion is a whole answer.
type ChatCompletion struct {
	Head
	Choices []ChatChoice `json:"choices"`
	Usage   ChatUsage    `json:"usage"`
}

// ChatChoice is the one reply.
type ChatChoice struct {
	Index        int           `json:"index"`
	Message      ChatMessage   `json:"message"`
	FinishReason events.Finish `json:"finish_reason"`
	Logprobs     *struct{}     `json:"logprobs"`
}

// ChatMessage is the agent's reply.
type ChatMessage struct {
	Role    events.Role `json:"role"`
	Content string      `json:"content"`
	Refusal *string     `json:"refusal"`
}

// NewCompletion tells a turn that has ended.
func NewCompletion(agent string, turn *protocol.Turn, finish events.Finish) *ChatCompletion {
	return &ChatCompletion{
		Head: newHead("chat.completion", turn.SessionID, agent), Usage: usageOf(turn.Usage),
		Choices: []ChatChoice{{Message: ChatMessage{Role: events.RoleAssistant, Content: turn.Reply}, FinishReason: finish}},
	}
}

// ChatChunk is a piece of a streamed answer.
type ChatChunk struct {
	Head
	Choices []ChunkChoice `json:"choices"`
	Usage   *ChatUsage    `json:"usage,omitzero"`
}

// ChunkChoice continues the one reply.
type ChunkChoice struct {
	Index        int            `json:"index"`
	Delta        ChunkDelta     `json:"delta"`
	FinishReason *events.Finish `json:"finish_reason"`
}

// ChunkDelta is what a chunk adds.
type ChunkDelta struct {
	Role      events.Role `json:"role,omitzero"`
	Content   string      `json:"content,omitzero"`
	Reasoning string      `json:"reasoning_content,omitzero"`
}

// ChatUsage sums the turn's model calls.
type ChatUsage struct {
	Prompt     int64 `json:"prompt_tokens"`
	Completion int64 `json:"completion_tokens"`
	Total      int64 `json:"total_tokens"`
	Details    struct {
		Cached int64 `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func usageOf(u events.Usage) ChatUsage {
	usage := ChatUsage{Prompt: u.Input, Completion: u.Output, Total: u.Input + u.Output}
	usage.Details.Cached = u.Cached
	return usage
}
