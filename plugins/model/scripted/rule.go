package scripted

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/reel/reel/pkg/events"
)

type ruleSettings struct {
	User   string           `json:"user,omitzero" jsonschema:"A regular expression to find in the last user message."`
	Tool   string           `json:"tool,omitzero" jsonschema:"Answer a result of this tool."`
	Result *string          `json:"result,omitzero" jsonschema:"Answer a tool result in which this regular expression is found."`
	Error  *bool            `json:"error,omitzero" jsonschema:"Answer a tool result that is, or is not, an error."`
	Say    string           `json:"say,omitzero" jsonschema:"The text to answer with. It may hold {{placeholders}}."`
	Calls  []callSettings   `json:"calls,omitzero" jsonschema:"The tools to call."`
	Delay  *events.Duration `json:"delay,omitzero" jsonschema:"How long to wait before this answer."`
}

type callSettings struct {
	Tool      string         `json:"tool" jsonschema:"The tool's name."`
	Arguments jsontext.Value `json:"arguments,omitzero" jsonschema:"The arguments. Their strings may hold {{placeholders}}."`
}

type rule struct {
	ruleSettings
	user *regexp.Regexp
	// result is nil in a rule that answers a user message.
	result *regexp.Regexp
}

func newRule(s ruleSettings) (*rule, error) {
	r := &rule{ruleSettings: s}
	var err error
	if r.user, err = regexp.Compile(s.User); err != nil {
		return nil, fmt.Errorf("user: %w", err)
	}
	if s.Result != nil {
		if r.result, err = regexp.Compile(*s.Result); err != nil {
			return nil, fmt.Errorf("result: %w", err)
		}
	} else if s.Tool != "" || s.Error != nil {
		r.result = regexp.MustCompile("")
	}
	if s.Say == "" && len(s.Calls) == 0 {
		return nil, errors.New("it needs say or calls")
	}
	templates := []string{s.Say}
	for _, call := range s.Calls {
		if call.Tool == "" {
			return nil, errors.New("each of its calls needs a tool")
		}
		templates = append(templates, string(call.Arguments))
	}
	return r, checkPlaceholders(templates, r.names())
}

// names lists what the rule's placeholders may start with.
func (r *rule) names() []string {
	names := append([]string{"user"}, r.user.SubexpNames()...)
	numbered := r.user
	if r.result != nil {
		names = slices.Concat(names, []string{"result", "results", "arguments"}, r.result.SubexpNames())
		numbered = r.result
	}
	for i := range numbered.NumSubexp() {
		names = append(names, strconv.Itoa(i+1))
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// scene is the end of a conversation, which is all that rules see.
type scene struct {
	user string
	// results are the tool messages that the conversation ends with, and calls are what they answer.
	results []events.Message
	calls   []events.Call
}

func newScene(messages []events.Message) *scene {
	end := len(messages)
	for end > 0 && messages[end-1].Role == events.RoleTool {
		end--
	}
	s := &scene{results: messages[end:]}
	if end > 0 {
		s.calls = messages[end-1].Calls
	}
	for _, m := range slices.Backward(messages[:end]) {
		if m.Role == events.RoleUser {
			s.user = m.Content
			break
		}
	}
	return s
}

func (s *scene) String() string {
	if len(s.results) > 0 {
		return fmt.Sprintf("the result of %s, %.200q", s.results[0].Tool, s.results[0].Content)
	}
	return fmt.Sprintf("the user message %.200q", s.user)
}

// match returns the values for the rule's placeholders, if it applies.
func (r *rule) match(s *scene) (*values, bool) {
	v := &values{scene: s, captures: map[string]string{}}
	if (r.result != nil) != (len(s.results) > 0) || !v.capture(r.user, s.user) {
		return nil, false
	}
	for i, m := range s.results {
		if (r.Tool == "" || r.Tool == m.Tool) && (r.Error == nil || *r.Error == m.IsError) && v.capture(r.result, m.Content) {
			v.matched = i
			return v, true
		}
	}
	return v, r.result == nil
}

// answer fills in the response. Its position in the conversation makes its call ids distinct.
func (r *rule) answer(v *values, position int, response *events.ModelResponse) (err error) {
	if response.Text, err = v.fillText(r.Say); err != nil {
		return err
	}
	response.Finish = events.FinishStop
	for i, call := range r.Calls {
		arguments, err := v.fillJSON(call.Arguments)
		if err != nil {
			return err
		}
		response.Calls = append(response.Calls, events.Call{ID: fmt.Sprintf("call_%d_%d", position, i+1), Name: call.Tool, Arguments: arguments})
		response.Finish = events.FinishToolCalls
	}
	return nil
}
