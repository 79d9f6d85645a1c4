package provider_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/provider"
	"github.com/reel/reel/pkg/provider/providertest"
	"github.com/reel/reel/plugins/model/anthropic"
	"github.com/reel/reel/plugins/model/deepseek"
	"github.com/reel/reel/plugins/model/openai"
	"github.com/reel/reel/plugins/model/openairesponses"
)

var keys = providertest.Env(map[string]string{"OPENAI_API_KEY": "o-key\n", "DEEPSEEK_API_KEY": "d-key", "ANTHROPIC_API_KEY": "a-key"})

// firstRequest returns what an instance would send. Nothing reaches the network.
func firstRequest(t *testing.T, factory plugin.Factory, settings string) (request *http.Request, body string) {
	provider.Intercept(t, func(r *http.Request) *http.Response {
		request = r
		return answer(http.StatusTeapot, "", http.NoBody)
	})
	session := providertest.NewSession(t, factory, keys, settings)
	session.Ask("hi")
	return request, session.Body
}

func TestDefaults(t *testing.T) {
	for _, c := range []struct {
		factory                plugin.Factory
		url, header, key, body string
	}{
		{deepseek.Factory(), "https://api.deepseek.com/chat/completions", "Authorization", "Bearer d-key",
			`{"model":"deepseek-flash","stream":true,"stream_options":{"include_usage":true},"messages":[{"role":"user","content":"hi"}]}`},
		{openai.Factory(), "https://api.openai.com/v1/chat/completions", "Authorization", "Bearer o-key",
			`{"model":"gpt-5.5","stream":true,"stream_options":{"include_usage":true},"messages":[{"role":"user","content":"hi"}]}`},
		{openairesponses.Factory(), "https://api.openai.com/v1/responses", "Authorization", "Bearer o-key",
			`{"model":"gpt-5.6","store":false,"stream":true,"input":[{"role":"user","content":"hi"}]}`},
		{anthropic.Factory(), "https://api.anthropic.com/v1/messages", "X-Api-Key", "a-key",
			`{"max_tokens":16384,"model":"claude-sonnet-5-5","stream":true,"messages":[{"role":"user","content":[{"type":"text","text":"hi","cache_control":{"type":"ephemeral"}}]}]}`},
	} {
		request, body := firstRequest(t, c.factory, `{}`)
		if request.URL.String() != c.url || request.Header.Get(c.header) != c.key || body != c.body {
			t.Errorf("got %s %v %s", request.URL, request.Header, body)
		}
		if request, _ = firstRequest(t, c.factory, local); request.Header.Get(c.header) != "" {
			t.Errorf("%s sent its key to another host", c.factory.Manifest.Name)
		}
		if _, err := c.factory.New(providertest.Env(nil), nil); err == nil || !strings.Contains(err.Error(), "_API_KEY") {
			t.Errorf("with no key: got %v", err)
		}
	}
}

func TestUsualKeyNeedsTheExactOrigin(t *testing.T) {
	env := plugin.Env{Secret: func(name string) string { t.Errorf("read %s", name); return "" }}
	for _, url := range []string{"http://api.openai.com/v1", "https://api.openai.com.example/v1", "https://api.openai.com@example.test", "https://api.openai.com:8443", "https://api.openai"} {
		providertest.NewSession(t, openai.Factory(), env, `{"model":"m","base_url":"`+url+`"}`)
	}
}

func TestSettingsShapeTheRequest(t *testing.T) {
	request, body := firstRequest(t, openai.Factory(), `{"base_url":"http://u:p@127.0.0.1/v1/?version=1","model":"m","temperature":0,"max_tokens":5,
		"top_logprobs":2,"headers":{"x-team":"a"},"extra_body":{"stream_options":null,"big":12345678901234567890}}`)
	if user, password, _ := request.BasicAuth(); request.URL.String() != "http://127.0.0.1/v1/chat/completions?version=1" || user+password != "up" || request.Header.Get("X-Team") != "a" {
		t.Errorf("got %s %v", request.URL, request.Header)
	}
	if !strings.HasPrefix(body, `{"big":12345678901234567890,"logprobs":true,"max_tokens":5,"model":"m","stream":true,"temperature":0,"top_logprobs":2,"messages"`) {
		t.Errorf("got %s", body)
	}
	if _, body = firstRequest(t, openai.Factory(), `{"max_tokens":5,"stream":false}`); !strings.HasPrefix(body, `{"max_completion_tokens":5,"model":"gpt-5.5","messages"`) {
		t.Errorf("got %s", body)
	}
}

func TestAMissingPageNamesItsPath(t *testing.T) {
	provider.Intercept(t, func(*http.Request) *http.Response {
		return answer(http.StatusNotFound, "text/html", strings.NewReader(strings.Repeat("a long page ", 1000)))
	})
	_, failure := providertest.NewSession(t, openai.Factory(), keys, `{"base_url":"http://u:p@127.0.0.1/v2?key=k","model":"m"}`).Ask("hi")
	if !strings.HasSuffix(failure.Message, "(posted to /v2/chat/completions: check base_url and model)") {
		t.Error(failure.Message)
	}
}

func TestBadSettings(t *testing.T) {
	for settings, key := range map[string]string{
		`{"base_url":"localhost:8000"}`:        "base_url",
		`{"base_url":"http://u:hunter2@h:x/"}`: "base_url",
		`{"base_url":"http://127.0.0.1"}`:      "model",
		`{"api_key":"hunter2\nx"}`:             "api_key",
		`{"headers":{"a b":"hunter2"}}`:        "headers",
		`{"max_tokens":0}`:                     "max_tokens",
		`{"extra_body":{"messages":[]}}`:       "extra_body",
		`{"tool_calling":"maybe"}`:             "tool_calling",
	} {
		_, err := openai.Factory().New(keys, []byte(settings))
		if bad, ok := errors.AsType[*plugin.SettingError](err); !ok || bad.Key != key || strings.Contains(bad.Problem, "hunter2") {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}
