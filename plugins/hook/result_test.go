package hook_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/plugin"
)

func returning(content string) *plugin.Turn {
	turn := calling("search", `{"query":"When are parcels shipped?"}`)
	turn.Result = &plugin.ToolResult{Content: content}
	return turn
}

func processed(t *testing.T, name, settings, content string) string {
	t.Helper()
	return *cmp.Or(advise(t, name, settings, returning(content)).Content, &content)
}

func TestRerank(t *testing.T) {
	const byWords, byScore = `{"tools":["search"]}`, `{"tools":["search"],"list":"hits","score":"s","min_score":0.5,"limit":2}`
	for _, c := range []struct{ settings, content, want string }{
		{
			byWords, `{"id": 9007199254740993, "p": [{"parcel":"Oak."}, {"t":"Shipping is free."}, {"t":"We ship each parcel."}], "n": 1.0}`,
			`{"id": 9007199254740993, "p": [{"t":"We ship each parcel."},{"t":"Shipping is free."}], "n": 1.0}`,
		},
		{byWords, `["Oak.", "Pine."]`, `[]`},
		{byWords, `Nothing found.`, `Nothing found.`},
		{byWords, `{"p": [1, `, `{"p": [1, `},
		{`{"tools":["other"]}`, `["Oak."]`, `["Oak."]`},
		{byScore, `{"tags":[1],"hits":[{"s":0.6},{"s":0.1},{"s":0.9},{"s":0.5}]}`, `{"tags":[1],"hits":[{"s":0.9},{"s":0.6}]}`},
	} {
		expect(t, c.content, processed(t, "rerank", c.settings, c.content), c.want)
	}
	expectError(t, "rerank", byScore, returning(`{"hits":[{"score":1}]}`), `passage 1 has no number under "s"`)
}

func TestMaskSecrets(t *testing.T) {
	x := strings.Repeat("X", 16)
	for content, want := range map[string]string{
		"use sk-" + x + " now":                                           "use [masked] now",
		`{"log":"key:\nghp_` + x + `\nend"}`:                             `{"log":"key:\n[masked]\nend"}`,
		"İ --token=abc":                                                  "İ --token=[masked]",
		"id AKIA" + x:                                                    "id [masked]",
		"eyJhbGc.eyJzdWI.c2ln":                                           "[masked]",
		`{"Authorization": "Basic YTpi"}`:                                `{"Authorization": "Basic [masked]"}`,
		"postgres://ann:p@ss@db/shop":                                    "postgres://ann:[masked]@db/shop",
		`{"password": "a \"b\" c", "name": "ann"}`:                       `{"password": "[masked]", "name": "ann"}`,
		`{"body":"{\"client_secret\":\"abc\"}"}`:                         `{"body":"{\"client_secret\":\"[masked]\"}"}`,
		"DB_PASSWORD=abc\r\nCI_TOKEN='d e'\r\nPORT=1":                    "DB_PASSWORD=[masked]\r\nCI_TOKEN='[masked]'\r\nPORT=1",
		"/v1?api_key=abc&page=2":                                         "/v1?api_key=[masked]&page=2",
		"a -----BEGIN RSA PRIVATE KEY-----\nAB\nCD":                      "a [masked]",
		`"-----BEGIN PRIVATE KEY-----\nAB\n-----END PRIVATE KEY-----\n"`: `"[masked]\n"`,
	} {
		expect(t, content, processed(t, "mask", "", content), want)
	}
	for _, harmless := range []string{
		`{"next_page_token":"abc","max_tokens":5,"password":null}`, "the task-management-system-overview page", "Reset your password in Settings.",
		"ann@shop.test paid with 4242 4242 4242 4242",
	} {
		expect(t, harmless, processed(t, "mask", "", harmless), harmless)
	}
}

func BenchmarkMask(b *testing.B) {
	turn := returning(strings.Repeat(`{"text":"The key to the task-list is a token of parcels; mail ann@shop.test about authorization."},`, 10_000))
	hook, _ := build("mask", "")
	b.SetBytes(int64(len(turn.Result.Content)))
	for b.Loop() {
		if _, err := hook.(plugin.Hook).Advise(b.Context(), turn); err != nil {
			b.Fatal(err)
		}
	}
}

func TestMaskMore(t *testing.T) {
	const settings = `{"kinds":["emails","cards"],"patterns":{"pin":"PIN (?P<secret>\\d+)","nothing":"z*"}}`
	expect(t, "the result", processed(t, "mask", settings, "ann@shop.test, 4242 4242 4242 4242, order 4242424242424241, PIN 12"),
		"[masked], [masked], order 4242424242424241, PIN [masked]")
}
