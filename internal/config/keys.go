package config

import (
	"encoding/json/jsontext"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/schema"
)

// These structs define every key that is not a plugin's own. Checking, "config show" and the
// schema for editors all derive from them.

type fileKeys struct {
	Include    []string                  `json:"include,omitzero" jsonschema:"Files or globs to merge first, relative to this file."`
	External   []string                  `json:"external,omitzero" jsonschema:"Models and tools that workers outside this config announce."`
	PluginDirs []string                  `json:"plugin_dirs,omitzero" jsonschema:"Folders whose subfolders are plugins, relative to this file."`
	Plugins    map[string]jsontext.Value `json:"plugins,omitzero" jsonschema:"Plugin instances by name."`
	Agents     map[string]jsontext.Value `json:"agents,omitzero" jsonschema:"Agents by name. The one named default is used when none is named."`
}

type switchKeys struct {
	Enabled bool `json:"enabled,omitzero" jsonschema:"Set to false to leave the entry out."`
}

type entryKeys struct {
	Use string `json:"use" jsonschema:"The plugin to make an instance of."`
	switchKeys
}

type callKeys struct {
	entryKeys
	Timeout     events.Duration `json:"timeout,omitzero" jsonschema:"The time allowed for one attempt, such as 30s. The default is 10m for a model and 60s for a tool."`
	Retries     uint16          `json:"retries,omitzero" jsonschema:"Further attempts after a retryable failure. The default is 3 for a model and 2 for a tool."`
	Concurrency uint32          `json:"concurrency,omitzero" jsonschema:"The most calls at once. The default is no limit."`
	RateLimit   rate            `json:"rate_limit,omitzero" jsonschema:"The most calls in a period, such as 5/s or 100/m. The default is no limit."`
}

type modelKeys struct {
	callKeys
	priceKeys
}

type priceKeys struct {
	Price *events.Price `json:"price,omitzero" jsonschema:"The price of a million tokens, for costs and budgets."`
}

type toolKeys struct {
	callKeys
	Description string                    `json:"description,omitzero" jsonschema:"What the model is told that the tool does."`
	Parameters  map[string]jsontext.Value `json:"parameters,omitzero" jsonschema:"The JSON Schema of the arguments."`
	Idempotent  bool                      `json:"idempotent,omitzero" jsonschema:"Whether running a call twice is harmless. Only such calls are retried."`
}

type sinceKeys struct {
	Since moment `json:"since,omitzero" jsonschema:"Where a new observer starts: now, a date or an RFC 3339 time. The default is the beginning of the log."`
}

type observerKeys struct {
	callKeys
	sinceKeys
}

type observingToolKeys struct {
	toolKeys
	sinceKeys
}

type agentKeys struct {
	switchKeys
	Model           string          `json:"model" jsonschema:"The name of a model under plugins or external."`
	System          string          `json:"system,omitzero" jsonschema:"The system prompt, sent as it is."`
	Tools           []string        `json:"tools,omitzero" jsonschema:"The names of the tools, and of other agents, that the agent may call."`
	Approve         []string        `json:"approve,omitzero" jsonschema:"The tools whose calls wait for a person."`
	MaxSteps        uint32          `json:"max_steps,omitzero" jsonschema:"The most model calls in one turn. The default is 50."`
	Strategy        string          `json:"strategy,omitzero" jsonschema:"A strategy plugin, or an entry under plugins that uses one. The default is react."`
	Hooks           []string        `json:"hooks,omitzero" jsonschema:"Hook plugins, or entries under plugins or external, in the order in which they are consulted."`
	Shrink          bool            `json:"shrink,omitzero" jsonschema:"Whether a conversation that no longer fits the model is made smaller. The default is true."`
	Models          []string        `json:"models,omitzero" jsonschema:"Other models that a strategy or hook in a worker may name."`
	Budget          events.Budget   `json:"budget,omitzero" jsonschema:"Limits in steps, tokens, cost and time."`
	ApprovalTimeout events.Duration `json:"approval_timeout,omitzero" jsonschema:"How long a call may wait for a person before it is denied. The default is for ever."`
	Description     string          `json:"description,omitzero" jsonschema:"What another agent is told, if it has this one as a tool."`
	MaxDepth        uint8           `json:"max_depth,omitzero" jsonschema:"How many levels of agents it may call as tools. The default is 3."`
}

// loggedKeys are written to the log, so no variable is expanded in them.
var loggedKeys = []string{"system", "description", "parameters"}

var agentDefaults = agentKeys{MaxSteps: 50, Strategy: "react", Shrink: true, MaxDepth: 3}

var callDefaults = map[plugin.Kind]callKeys{
	plugin.KindModel:      {Timeout: events.Duration(10 * time.Minute), Retries: 3},
	plugin.KindTool:       {Timeout: events.Duration(time.Minute), Retries: 2},
	plugin.KindCapability: {Timeout: events.Duration(time.Minute), Retries: 2},
	plugin.KindHook:       {Timeout: events.Duration(10 * time.Second), Retries: 2},
	plugin.KindStrategy:   {Timeout: events.Duration(10 * time.Second), Retries: 2},
	plugin.KindMemory:     {Timeout: events.Duration(time.Minute), Retries: 2},
	plugin.KindObserver:   {Timeout: events.Duration(time.Minute)},
}

func defaultKeys(factory plugin.Factory) (keys observingToolKeys) {
	keys.callKeys = callDefaults[factory.Manifest.Kind]
	if d := factory.Defaults; d != nil {
		keys.Timeout, keys.Retries, keys.Concurrency = events.Duration(d.Timeout), uint16(d.Retries), uint32(d.Concurrency)
		keys.RateLimit, keys.Since.at = rate(d.RateLimit), d.Since
	}
	return keys
}

// shape is a JSON Schema, as far as it gives names and types. A nil one allows anything.
type shape = jsonschema.Schema

type keyShapes struct {
	file, switches, entry, call, model, tool, observer, observingTool, agent *shape
}

var shapes = sync.OnceValue(func() keyShapes {
	return keyShapes{
		file: derive[fileKeys](), switches: derive[switchKeys](), entry: derive[entryKeys](),
		call: derive[callKeys](), model: derive[modelKeys](), tool: derive[toolKeys](), agent: derive[agentKeys](),
		observer: derive[observerKeys](), observingTool: derive[observingToolKeys](),
	}
})

func derive[T any]() *shape {
	derived, err := schema.Derive(reflect.TypeFor[T]())
	if err != nil {
		panic(err)
	}
	return derived
}

// commonShape describes the keys that the host handles for a plugin.
func commonShape(manifest plugin.Manifest) *shape {
	switch observes := len(manifest.Subscribes) > 0; {
	case manifest.Pure():
		return shapes().entry
	case observes && manifest.Kind == plugin.KindTool:
		return shapes().observingTool
	case observes:
		return shapes().observer
	case manifest.Kind == plugin.KindModel:
		return shapes().model
	case manifest.Kind == plugin.KindTool:
		return shapes().tool
	default:
		return shapes().call
	}
}

// moment is a time, written as "now", as a date in UTC or in RFC 3339.
type moment struct{ at time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	if string(text) == "now" {
		m.at = time.Now()
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if m.at, err = time.Parse(layout, string(text)); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%.40q is not now, a date such as 2026-03-01 or a time such as 2026-03-01T09:00:00Z", text)
}

// rate is calls per second, written as "5/s", "100/m" or "10/30s".
type rate float64

func (r *rate) UnmarshalText(text []byte) error {
	if string(text) == "0" {
		*r = 0
		return nil
	}
	count, per, _ := strings.Cut(strings.ReplaceAll(string(text), " ", ""), "/")
	if per == "s" || per == "m" || per == "h" {
		per = "1" + per
	}
	calls, countErr := strconv.ParseFloat(count, 64)
	period, periodErr := time.ParseDuration(per)
	if countErr != nil || periodErr != nil || period <= 0 || !(calls >= 0 && calls <= math.MaxInt32) {
		return fmt.Errorf("%.40q is not a rate such as 5/s, 100/m or 1000/h", text)
	}
	*r = rate(calls / period.Seconds())
	return nil
}
