// Package expr evaluates CEL expressions about a turn, for strategies and hooks.
// It is pure: the same turn always gives the same value, or the same error.
package expr

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/reel/reel/pkg/plugin"
)

// maxCost bounds an evaluation, in CEL's units of about one operation. Unlike a timeout, it replays.
const maxCost = 1_000_000

// Expression is compiled, and safe for concurrent use.
type Expression struct {
	source  string
	program cel.Program
}

// Condition compiles an expression that is true or false. An empty one gives nil, which always holds.
// Its error is a *plugin.SettingError with the key.
func (s Scope) Condition(key, source string) (*Expression, error) {
	if source == "" {
		return nil, nil
	}
	return s.compile(key, source, cel.BoolType)
}

// Value compiles an expression of any type. Its error is a *plugin.SettingError with the key.
func (s Scope) Value(key, source string) (*Expression, error) {
	return s.compile(key, source, cel.DynType)
}

func (s Scope) compile(key, source string, want *cel.Type) (*Expression, error) {
	env, err := environments[s]()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		problem := strings.TrimSuffix(first.Message, " (in container '')")
		return nil, &plugin.SettingError{Key: key, Problem: fmt.Sprintf("%.200s, at character %d of the expression", problem, first.Location.Column()+1)}
	}
	if got := ast.OutputType(); got.Kind() != types.DynKind && !want.IsAssignableType(got) {
		return nil, &plugin.SettingError{Key: key, Problem: fmt.Sprintf("must be true or false, but has the type %s", got)}
	}
	program, err := env.Program(ast, cel.CostLimit(maxCost), cel.OptimizeRegex(interpreter.MatchesRegexOptimization))
	if err != nil {
		return nil, &plugin.SettingError{Key: key, Problem: err.Error()}
	}
	return &Expression{strings.TrimSpace(source), program}, nil
}

// String returns the source.
func (e *Expression) String() string {
	if e == nil {
		return "true"
	}
	return e.source
}

// Holds evaluates a condition.
func (e *Expression) Holds(facts *Facts) (bool, error) {
	if e == nil {
		return true, nil
	}
	value, err := e.eval(facts)
	if _, ok := value.(types.Bool); err == nil && !ok {
		err = fmt.Errorf("`%s` is neither true nor false", e)
	}
	return value == types.True, err
}

// JSON evaluates an expression, and returns its value as JSON.
func (e *Expression) JSON(facts *Facts) (jsontext.Value, error) {
	value, err := e.eval(facts)
	if err != nil {
		return nil, err
	}
	data, ok := toJSON(value)
	if !ok {
		return nil, fmt.Errorf("the value of `%s` cannot be written as JSON", e)
	}
	return data, nil
}

// eval words its own errors: they are logged, and the library's would tie replay to its version.
func (e *Expression) eval(facts *Facts) (ref.Val, error) {
	value, _, err := e.program.Eval(facts)
	if err == nil {
		return value, nil
	}
	if key, ok := strings.CutPrefix(err.Error(), "no such key: "); ok {
		return nil, fmt.Errorf("`%s` reads %.80q, which is missing", e, key)
	}
	if _, ok := errors.AsType[interpreter.EvalCancelledError](err); ok {
		return nil, fmt.Errorf("`%s` is past the cost limit of %d", e, maxCost)
	}
	return nil, fmt.Errorf("`%s` met a value of the wrong type, or out of range", e)
}
