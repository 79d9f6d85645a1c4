package expr

import (
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/transcript"
)

// Scope says which variables an expression may use.
type Scope int

// The scopes. Each has the variables of OnTurn.
const (
	OnTurn Scope = iota
	OnCall       // adds tool and args
	OnStep       // adds results
)

// Each is built when it is first needed, which keeps a process quick to start.
var (
	variables    = sync.OnceValue(declare)
	environments = [...]func() (*cel.Env, error){
		OnTurn: sync.OnceValues(OnTurn.environment), OnCall: sync.OnceValues(OnCall.environment), OnStep: sync.OnceValues(OnStep.environment),
	}
)

func (s Scope) environment() (*cel.Env, error) {
	options := []cel.EnvOption{cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), ext.Strings(), ext.Math()}
	for name, v := range variables() {
		if v.scope == OnTurn || v.scope == s {
			options = append(options, cel.Variable(name, v.typ))
		}
	}
	return cel.NewEnv(options...)
}

type variable struct {
	scope Scope
	typ   *cel.Type
	value func(*plugin.Turn) any
}

func declare() map[string]variable {
	record := cel.MapType(cel.StringType, cel.DynType)
	all := map[string]variable{
		"message": {OnTurn, cel.StringType, func(t *plugin.Turn) any { return t.Message }},
		"user":    {OnTurn, cel.StringType, func(t *plugin.Turn) any { return t.User }},
		"agent":   {OnTurn, cel.StringType, func(t *plugin.Turn) any { return t.Agent }},
		"model":   {OnTurn, cel.StringType, func(t *plugin.Turn) any { return t.Model }},
		"now":     {OnTurn, cel.TimestampType, func(t *plugin.Turn) any { return t.Now.UTC() }},
		"labels":  {OnTurn, cel.MapType(cel.StringType, cel.StringType), func(t *plugin.Turn) any { return newObject(t.Labels) }},
		"tool":    {OnCall, cel.StringType, func(t *plugin.Turn) any { return t.Call.Name }},
		"args":    {OnCall, record, func(t *plugin.Turn) any { return fromJSON(t.Call.Arguments) }},
		"results": {OnStep, cel.ListType(record), latestResults},
	}
	for name, of := range map[string]func(*plugin.Turn) events.Spend{
		"spent":         func(t *plugin.Turn) events.Spend { return t.Spent },
		"session_spent": func(t *plugin.Turn) events.Spend { return t.SessionSpent },
	} {
		all[name+".steps"] = variable{OnTurn, cel.IntType, func(t *plugin.Turn) any { return of(t).Steps }}
		all[name+".tokens"] = variable{OnTurn, cel.IntType, func(t *plugin.Turn) any { return of(t).Tokens }}
		all[name+".cost"] = variable{OnTurn, cel.DoubleType, func(t *plugin.Turn) any { return of(t).Cost }}
		all[name+".time"] = variable{OnTurn, cel.DurationType, func(t *plugin.Turn) any { return time.Duration(of(t).Time) }}
	}
	return all
}

func latestResults(turn *plugin.Turn) any {
	exchanges, _ := transcript.LastStep(turn.Messages)
	results := make([]ref.Val, len(exchanges))
	for i, e := range exchanges {
		results[i] = newObject(map[string]ref.Val{
			"tool": types.String(e.Call.Name), "args": fromJSON(e.Call.Arguments),
			"text": types.String(e.Result.Content), "json": fromJSON(e.Result.Content), "error": types.Bool(e.Result.IsError),
		})
	}
	return types.NewRefValList(types.DefaultTypeAdapter, results)
}

// Facts gives the variables their values, each worked out once and only if it is used. It is for one goroutine.
type Facts struct {
	turn  *plugin.Turn
	known map[string]any
}

// About returns the facts of a turn.
func About(turn *plugin.Turn) *Facts { return &Facts{turn, map[string]any{}} }

// ResolveName implements cel.Activation.
func (f *Facts) ResolveName(name string) (any, bool) {
	v, declared := variables()[name]
	if _, known := f.known[name]; declared && !known {
		f.known[name] = v.value(f.turn)
	}
	return f.known[name], declared
}

// Parent implements cel.Activation.
func (*Facts) Parent() cel.Activation { return nil }
