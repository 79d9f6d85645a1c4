package openairesponses_test

import (
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider/providertest"
	"github.com/reel/reel/plugins/model/openairesponses"
)

const (
	reasoning = `{"type":"reasoning","id":"rs_1","encrypted_content":"E","summary":[{"type":"summary_text","text":"one"},{"type":"summary_text","text":"two"}]}`
	message   = `{"type":"message","id":"msg_1","phase":"commentary","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Wait.","annotations":[]}]}`
	call      = `{"type":"function_call","id":"fc_1","call_id":"c","name":"f","arguments":"{}"}`
)

func completed(items string) string { return `{"status":"completed","output":[` + items + `]}` }

func TestItemsGoBackWhole(t *testing.T) {
	const items = reasoning + "," + message + "," + call
	for _, reply := range []string{completed(items), providertest.Stream(`{"type":"response.completed","response":` + completed(items) + `}`)} {
		s := providertest.Serve(t, openairesponses.Factory(), "", reply)
		s.System, s.Tools = "Be brief.", []events.ToolSpec{{Name: "f", Parameters: []byte(`{"type":"object"}`)}}
		if got, _ := s.Ask("hi"); got.Text != "Wait." || got.Reasoning != "one\n\ntwo" || got.Finish != events.FinishToolCalls {
			t.Errorf("got %+v", got)
		}
		s.Answer("")
		s.Sent(`"instructions":"Be brief.","tools":[{"type":"function","name":"f","parameters":{"type":"object"},"strict":false}],` +
			`"input":[{"role":"user","content":"hi"},` + items + `,{"type":"function_call_output","call_id":"c","output":""}]}`)
	}
}

func TestReasoningIsNeverSentByIDAlone(t *testing.T) {
	s := providertest.Serve(t, openairesponses.Factory(), "", completed(`{"type":"reasoning","id":"rs_1","encrypted_content":null,"summary":[]},`+message+","+call))
	s.Ask("hi")
	s.Answer("")
	s.Sent(`{"role":"assistant","content":"Wait.","phase":"commentary"}`)
	s.NotSent("rs_1", "msg_1", "fc_1")
}

func TestReasoningIsNeverSentWithoutWhatFollowed(t *testing.T) {
	s := providertest.Serve(t, openairesponses.Factory(), "", completed(reasoning))
	s.Ask("hi")
	s.Ask("well?")
	s.Sent(`"input":[{"role":"user","content":"hi"},{"role":"user","content":"well?"}]`)
}

func TestEndings(t *testing.T) {
	for reply, want := range map[string]string{
		`{"status":"incomplete","incomplete_details":{"reason":"content_filter"}}`: "content_filter",
		`{"status":"incomplete","incomplete_details":{"reason":"new_reason"}}`:     "length",
		`{"status":"failed","error":{"code":"server_error","message":"m"}}`:        "server",
		`{"status":"cancelled"}`: "server",
		providertest.Stream(`{"type":"error","code":"invalid_prompt","message":"m"}`):        "invalid_request",
		providertest.Stream(`{"type":"response.output_text.delta","delta":"hal"}`, "[DONE]"): "network",
	} {
		response, failure := providertest.Serve(t, openairesponses.Factory(), "", reply).Ask("hi")
		got := string(response.Finish)
		if failure != nil {
			got = string(failure.Kind)
		}
		if got != want {
			t.Errorf("%s: got %s", reply, got)
		}
	}
}

func TestLogprobsAreKeptOnce(t *testing.T) {
	s := providertest.Serve(t, openairesponses.Factory(), `"logprobs":true,"max_tokens":20,"reasoning_effort":"low"`, providertest.Stream(
		`{"type":"response.output_text.delta","delta":"a","logprobs":[{"logprob":-0.50}]}`,
		`{"type":"response.output_item.done","item":{"type":"message","content":[{"text":"a","logprobs":[{"logprob":-0.50}]}]}}`,
		`{"type":"response.completed"}`))
	if got, _ := s.Ask("hi"); got.Text != "a" || string(got.Logprobs) != `[{"logprob":-0.50}]` {
		t.Errorf("got %+v", got)
	}
	s.Sent(`{"include":["message.output_text.logprobs"],"max_output_tokens":20,"model":"m","reasoning":{"effort":"low"},"store":false`)
}
