package memoryworker

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reel/reel/internal/channel"
	"github.com/reel/reel/pkg/plugin"
)

const (
	// maxKey is in characters, and maxText in bytes.
	maxKey  = 128
	maxText = 8000

	defaultResults, maxResults = 5, 50
)

// arguments is those of every tool. None names a user or a session.
type arguments struct {
	Key   string `json:"key"`
	Text  string `json:"text"`
	Scope string `json:"scope"`
	Query string `json:"query"`
	// Limit is no int, since 5.0 is an integer to a schema.
	Limit float64 `json:"limit"`
}

// describeTools returns an instance's tools. All are idempotent, since a save replaces what its key held.
func describeTools(name string) []plugin.ToolInfo {
	tool := func(verb, description, properties, required string) plugin.ToolInfo {
		parameters := `{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`
		return plugin.ToolInfo{Name: name + "_" + verb, Description: description, Parameters: jsontext.Value(parameters), Idempotent: true}
	}
	const key = `"key":{"type":"string","description":"A short name for the memory, such as home_city."}`
	return []plugin.ToolInfo{
		tool("save", "Remember something. Saving under a key that is in use replaces what it held.",
			key+`,"text":{"type":"string","description":"What to remember, in words that make sense on their own."},`+
				`"scope":{"type":"string","enum":["user","session"],"description":"user, the default, keeps it for this user's later conversations. session keeps it for this task only."}`,
			`"key","text"`),
		tool("read", "Read the memory with a key.", key, `"key"`),
		tool("search", "Find memories, best first. With no query, list the latest.",
			fmt.Sprintf(`"query":{"type":"string","description":"What to look for."},`+
				`"limit":{"type":"integer","minimum":1,"maximum":%d,"description":"The most to return. The default is %d."}`, maxResults, defaultResults), ""),
		tool("forget", "Forget the memory with a key.", key, `"key"`),
	}
}

// Tools implements plugin.Toolset.
func (m *Memory) Tools() []plugin.ToolInfo { return m.tools }

// Call implements plugin.Tool.
func (m *Memory) Call(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	var args arguments
	if err := json.Unmarshal(call.Arguments, &args); err != nil {
		return plugin.ToolResult{}, err
	}
	content, err := m.run(ctx, strings.TrimPrefix(call.Tool, m.name+"_"), ownersOf(call.SessionID, call.User), &args)
	if refusal, ok := errors.AsType[plugin.MemoryRefusal](err); ok {
		return plugin.ToolResult{Content: string(refusal), IsError: true}, nil
	}
	return plugin.ToolResult{Content: content}, err
}

func (m *Memory) run(ctx context.Context, verb string, owners []plugin.Owner, args *arguments) (string, error) {
	if verb == "search" {
		found, err := m.search(ctx, owners, args.Query, cmp.Or(int(args.Limit), defaultResults))
		return cmp.Or(lines(found), "No memory fits."), err
	}
	key := strings.TrimSpace(args.Key)
	if length := utf8.RuneCountInString(key); length == 0 || length > maxKey {
		return "", plugin.MemoryRefusal(fmt.Sprintf("A key must have 1 to %d characters, and this one has %d.", maxKey, length))
	}
	if verb == "save" {
		entry := &plugin.Entry{Owner: owners[len(owners)-1], Key: key, Text: args.Text}
		if args.Scope == scopeSession {
			entry.Owner = owners[0]
		}
		return m.save(ctx, entry)
	}
	found, err := m.read(ctx, owners, key)
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return fmt.Sprintf("There is no memory with the key %q.", key), nil
	case verb == "read":
		return lines(found), nil
	}
	for _, entry := range found {
		if err := m.store(ctx, &plugin.Entry{Owner: entry.Owner, Key: key}); err != nil {
			return "", err
		}
	}
	return "Forgotten.", nil
}

func (m *Memory) read(ctx context.Context, owners []plugin.Owner, key string) (found []plugin.Entry, err error) {
	err = m.current(ctx, func() error {
		found = nil
		for _, owner := range owners {
			entry, err := m.backend.Read(ctx, owner, key)
			if err != nil {
				return err
			}
			if entry != nil {
				found = append(found, *entry)
			}
		}
		return nil
	})
	return found, err
}

func (m *Memory) save(ctx context.Context, entry *plugin.Entry) (string, error) {
	switch {
	case strings.TrimSpace(entry.Text) == "":
		return "", plugin.MemoryRefusal("The text is empty. To remove a memory, use " + m.name + "_forget.")
	case len(entry.Text) > maxText:
		return "", plugin.MemoryRefusal(fmt.Sprintf("The text has %d bytes, and the limit is %d. Shorten it, or split it over several keys.", len(entry.Text), maxText))
	}
	err := m.store(ctx, entry)
	return "Saved.\n" + line(entry), err
}

// store hands an entry to the back end, and returns once it is in the log.
func (m *Memory) store(ctx context.Context, entry *plugin.Entry) error {
	entry.SavedAt = time.Now().UTC().Truncate(time.Millisecond)
	if err := m.current(ctx, func() error { return m.backend.Save(ctx, entry) }); err != nil {
		return err
	}
	data, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return channel.Emit(ctx, plugin.EventSaved, data)
}
