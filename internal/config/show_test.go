package config

import (
	"regexp"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/schema"
)

func TestShow(t *testing.T) {
	shown := files{
		"reel.yaml": "include: [base.yaml]\nplugins:\n  m: {model: 007, count: 7}\n  old: {use: gone, enabled: false, password: abc}",
		"base.yaml": "plugins:\n  m:\n    use: llm\n    api_key: abc\n    headers: {Authorization: 'Bearer ${KEY}'}\n    data: [{a: 1, b: []}]",
	}.mustLoad(t).Show()
	const want = `plugins:
  m:
    use: llm # base.yaml:3
    api_key: "[redacted]" # base.yaml:4
    headers:
      Authorization: "Bearer ${KEY}" # base.yaml:5
    data:
      - a: 1 # base.yaml:6
        b: [] # base.yaml:6
    model: "007" # reel.yaml:3
    count: 7 # reel.yaml:3
  old:
    use: gone # reel.yaml:4
    enabled: false # reel.yaml:4
    password: "[redacted]" # reel.yaml:4
`
	if got := regexp.MustCompile(` +#`).ReplaceAllString(shown.String(), " #"); got != want {
		t.Errorf("got\n%s", got)
	}
	if !strings.Contains(string(shown.Config), `"model":"007","count":7`) || shown.Sources["plugins.m.data[0].a"] != "base.yaml:6" {
		t.Errorf("%s\n%v", shown.Config, shown.Sources)
	}
}

func TestShownTextLoadsAsTheSameConfig(t *testing.T) {
	first := files{"reel.yaml": sample}.mustLoad(t).Show()
	second := files{"reel.yaml": first.String()}.mustLoad(t).Show()
	if string(first.Config) != string(second.Config) {
		t.Fatalf("\n%s\n%s", first.Config, second.Config)
	}
}

func TestJSONSchema(t *testing.T) {
	raw, err := JSONSchema(testRegistry)
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := schema.Compile(raw)
	if err != nil {
		t.Fatal(err)
	}
	known := strings.Replace(sample, "use: gone, enabled: false, password: plain-text", "use: tool, enabled: false", 1)
	for document, valid := range map[string]bool{
		string(files{"reel.yaml": known}.mustLoad(t).Show().Config):          true,
		`{"x-a":1,"plugins":{"m":{"use":"llm","stream":"${S}","model":4}}}`:  true,
		`{"plugins":{"m":{"enabled":false}},"agents":{"a":{"max_steps":3}}}`: true,
		`{"plugins":{"m":{"use":"lmm"}}}`:                                    false,
		`{"plugins":{"m":{"use":"llm","stream":"yes"}}}`:                     false,
		`{"plugins":{"m":{"use":"llm","idempotent":true}}}`:                  false,
		`{"plugins":{"m":{"use":"written","mode":"quick"}}}`:                 false,
		`{"agents":{"a b":{}}}`:                                              false,
		`{"agents":{"a":{"mdoel":"m"}}}`:                                     false,
	} {
		if err := compiled.Check([]byte(document)); (err == nil) != valid {
			t.Errorf("%s: %v", document, err)
		}
	}
}
