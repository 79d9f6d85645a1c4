// Package jsonreply is the hook that holds an agent's replies to a JSON Schema.
package jsonreply

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"strconv"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/schema"
	"github.com/reel/reel/pkg/transcript"
)

const form = "one JSON value and nothing else, without a code fence"

type settings struct {
	Schema  jsontext.Value `json:"schema" jsonschema:"The JSON Schema that a reply must fit."`
	Repairs *uint8         `json:"repairs,omitzero" jsonschema:"How many times the model may correct a reply before the turn fails. The default is 2."`
}

type hook struct {
	schema  *schema.Schema
	section string
	repairs int
}

// Factory returns the "json-reply" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "json-reply", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointTurn, events.PointReply},
		Summary: "Checks replies against a JSON Schema, and has the model repair those that do not fit.",
	}, func(_ plugin.Env, s settings) (*hook, error) {
		compiled, err := schema.Compile(s.Schema)
		if err = cmp.Or(err, s.Schema.Compact()); err != nil {
			return nil, &plugin.SettingError{Key: "schema", Problem: err.Error()}
		}
		section := fmt.Sprintf("Your final reply must be %s. It must fit this JSON Schema:\n%s", form, s.Schema)
		return &hook{compiled, section, int(*cmp.Or(s.Repairs, new(uint8(2))))}, nil
	})
}

func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	if turn.Point == events.PointTurn {
		return events.Advice{Section: &h.section, Reason: "replies must fit a schema"}, nil
	}
	fault := h.schema.Check([]byte(cmp.Or(turn.Response, &events.ModelResponse{}).Text))
	if fault == nil {
		return events.Advice{}, nil
	}
	reason := fmt.Sprintf("the reply does not fit the schema: %v", fault)
	repairs, _ := strconv.Atoi(turn.Memo) // 0 while there is no memo
	if repairs >= h.repairs {
		return events.Advice{Stop: events.Failed, Reason: reason}, nil
	}
	note := fmt.Sprintf("%sYour reply does not fit the schema: %v\nSend it again as %s.", transcript.FromRuntime, fault, form)
	return events.Advice{Note: note, Memo: strconv.Itoa(repairs + 1), Reason: reason}, nil
}
