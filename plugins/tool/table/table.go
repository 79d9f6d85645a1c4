// Package table is the "table" tool, which answers from rows in the config. It needs nothing
// installed, which suits examples, tests and small fixed data.
package table

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

type settings struct {
	Rows      []row   `json:"rows" jsonschema:"The first row that matches a call answers it."`
	Otherwise *answer `json:"otherwise,omitzero" jsonschema:"The answer when no row matches. The default is an error that says so."`
}

type row struct {
	When   map[string]jsontext.Value `json:"when,omitempty" jsonschema:"Arguments and the values that they must have. Others are ignored."`
	Result jsontext.Value            `json:"result,omitzero" jsonschema:"The result: text as it is, anything else as JSON."`
	Error  string                    `json:"error,omitzero" jsonschema:"An error result, in place of result."`
}

type answer struct {
	Result jsontext.Value `json:"result,omitzero" jsonschema:"The result: text as it is, anything else as JSON."`
	Error  string         `json:"error,omitzero" jsonschema:"An error result, in place of result."`
}

// Factory makes table tools.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "table", Version: "1", Kind: plugin.KindTool,
		Summary: "Answers from rows in the config",
	}, newTool)
}

type tool struct {
	entries   []entry
	otherwise plugin.ToolResult
}

// entry is a row, ready to be matched.
type entry struct {
	when   map[string]value
	result plugin.ToolResult
}

func newTool(_ plugin.Env, s settings) (*tool, error) {
	t := &tool{otherwise: plugin.ToolResult{Content: "nothing matches these arguments", IsError: true}}
	for i, r := range s.Rows {
		e, err := r.prepare()
		if err != nil {
			return nil, &plugin.SettingError{Key: "rows", Problem: fmt.Sprintf("row %d: %v", i+1, err)}
		}
		t.entries = append(t.entries, e)
	}
	if s.Otherwise != nil {
		var err error
		if t.otherwise, err = s.Otherwise.prepare(); err != nil {
			return nil, &plugin.SettingError{Key: "otherwise", Problem: err.Error()}
		}
	}
	return t, nil
}

func (r row) prepare() (entry, error) {
	when := make(map[string]value, len(r.When))
	for name, raw := range r.When {
		var v value
		if err := json.Unmarshal(raw, &v); err != nil {
			return entry{}, err
		}
		when[name] = v
	}
	result, err := answer{r.Result, r.Error}.prepare()
	return entry{when, result}, err
}

func (a answer) prepare() (result plugin.ToolResult, err error) {
	switch {
	case (a.Result == nil) == (a.Error == ""):
		err = errors.New(`give either "result" or "error"`)
	case a.Error != "":
		result = plugin.ToolResult{Content: a.Error, IsError: true}
	case a.Result.Kind() == '"':
		err = json.Unmarshal(a.Result, &result.Content)
	default:
		err = a.Result.Compact()
		result.Content = string(a.Result)
	}
	return result, err
}

func (t *tool) Call(_ context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	var arguments map[string]value
	if err := json.Unmarshal(call.Arguments, &arguments); err != nil {
		return plugin.ToolResult{}, &events.Failure{Kind: events.KindInvalidRequest, Message: err.Error(), NotRun: true}
	}
	for _, e := range t.entries {
		if e.matches(arguments) {
			return e.result, nil
		}
	}
	return t.otherwise, nil
}

func (e entry) matches(arguments map[string]value) bool {
	for name, want := range e.when {
		if !want.equal(arguments[name]) {
			return false
		}
	}
	return true
}
