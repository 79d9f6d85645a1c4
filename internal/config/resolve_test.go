package config

import (
	"strings"
	"testing"

	"github.com/reel/reel/internal/secret"
)

func TestValuesKeepTheirMeaning(t *testing.T) {
	env := environment{"S": "false", "N": "12", "EMPTY": "", "YAML": "a: [b] # ${N}\n\"c"}
	for settings, want := range map[string]string{
		"args: [007, 1.10, 2024-01-02, true, 0x1F, 1e3, 1_000, no, .inf, 12:30]": `{"args":["007","1.10","2024-01-02","true","0x1F","1e3","1_000","no",".inf","12:30"]}`,
		"data: [007, +4915, 2024-01-02, True, 0x1F, 1e3, no, ~, '1', !!str 2]":   `{"data":["007","+4915","2024-01-02",true,31,1e3,"no",null,"1","2"]}`,
		"data: [123456789012345678901234567890, 0.10000000000000000001, -.5, 0]": `{"data":[123456789012345678901234567890,0.10000000000000000001,-0.5,0]}`,
		"data: {1: a, true: b, 1.0: c, null: d, e: }":                            `{"data":{"1":"a","true":"b","1.0":"c","null":"d","e":null}}`,
		"data:\n- a\n-\nurl: u":                                `{"data":["a",null],"url":"u"}`,
		"model: a\tb\t# c\nurl: a\n  - b\n\n  c\n  d":          `{"model":"a\tb","url":"a - b\nc d"}`,
		"model: |-\n  a\t \n  b  \n\nurl: |\n  c ":             `{"model":"a\t \nb  ","url":"c \n"}`,
		"count: 010\nratio: +1.":                               `{"count":10,"ratio":1}`,
		"model: >-\n  a\n  b\nurl: \"\\u00e9\\t\"":             `{"model":"a b","url":"é\t"}`,
		"stream: ${S}\ncount: \"${N}\"\nurl: ${N}":             `{"stream":false,"count":12,"url":"12"}`,
		"model: ${YAML}\ndata: ${N}":                           `{"model":"a: [b] # ${N}\n\"c","data":"12"}`,
		"model: ${NO:-a}${EMPTY:-b}${N:-c}${EMPTY}":            `{"model":"ab12"}`,
		"model: ${NO:-${N}} ${NO:-{x}} ${NO:-}.":               `{"model":"12 {x} ."}`,
		"model: $${N} $N $1 $$ ${1} ${#N} ${N%.*} {{ x }} ${N": `{"model":"${N} $N $1 $$ ${1} ${#N} ${N%.*} {{ x }} ${N"}`,
	} {
		t.Run(settings, func(t *testing.T) {
			if got := resolved(t, modelWith(settings).mustLoad(t).Plugin("m"), env); got != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
		})
	}
}

func TestResolveFaults(t *testing.T) {
	env := environment{"WORD": "hunter2", "BYTES": "\xff"}
	for settings, want := range map[string]string{
		"model: ${NO}":        "reel.yaml:4: plugins.m.model: the variable NO is not set",
		"model: ${A:-${NO}}":  "reel.yaml:4: plugins.m.model: the variable NO is not set",
		"model: ${BYTES}":     "reel.yaml:4: plugins.m.model: the variable BYTES is not UTF-8",
		"stream: ${WORD}":     "reel.yaml:4: plugins.m.stream: must be true or false (it comes from ${WORD})",
		"args:\n- a\n- ${NO}": "reel.yaml:6: plugins.m.args[1]: the variable NO is not set",
	} {
		t.Run(settings, func(t *testing.T) {
			_, err := modelWith(settings).mustLoad(t).Plugin("m").Resolve(env.lookup, nil)
			wantFault(t, err, want)
			if err != nil && strings.Contains(err.Error(), "hunter2") {
				t.Error("the error quotes a variable's value")
			}
		})
	}
}

// In each case, VALUE is the text in question and every variable holds it.
var secretCases = map[string]bool{
	"api_key: VALUE":                          true,
	"api_key: ${X}":                           true,
	"api_key: ${UNSET:-VALUE}":                true,
	"args: ['--token=${GITHUB_TOKEN}']":       true,
	"model: ${PGPASSWORD}":                    true,
	"url: ${SLACK_WEBHOOK_URL}":               true,
	"url: postgres://me:VALUE@db/shop":        true,
	"url: https://h/?a=1&api_key=VALUE":       true,
	"data: {clientSecret: '${X}'}":            true,
	"env: {SHOP: '${X}'}":                     true,
	"env: {AWS_SECRET_ACCESS_KEY: VALUE}":     true,
	"headers: {Authorization: Bearer VALUE}":  true,
	"headers: {Authorization: 'Bearer ${X}'}": true,
	"headers: {X-Api-Key: VALUE}":             true,
	"headers: {X-Shop: '${X}'}":               true,

	"model: VALUE":                      false,
	"model: ${MODEL}":                   false,
	"model: ${AUTHOR}":                  false,
	"model: ${MAX_TOKENS}":              false,
	"url: http://${HOST}:${PORT}/a@b":   false,
	"url: ${TOKEN_URL}":                 false,
	"data: {token: VALUE}":              false,
	"env: {PATH: '${PATH}'}":            false,
	"env: {PYTHONPATH: '${X}'}":         false,
	"env: {WHERE: '${REGION}'}":         false,
	"env: {KEY_FILE: '${X}'}":           false,
	"env: {GREETING: VALUE}":            false,
	"headers: {Accept: VALUE}":          false,
	"headers: {User-Agent: 'a ${APP}'}": false,
}

func TestWhatIsSecret(t *testing.T) {
	const value = "some-long-value"
	lookup := func(name string) (string, bool) { return map[bool]string{true: value}[name != "UNSET"], true }
	for settings, want := range secretCases {
		t.Run(settings, func(t *testing.T) {
			cfg := modelWith(strings.ReplaceAll(settings, "VALUE", value)).mustLoad(t)
			var secrets secret.Set
			if _, err := cfg.Plugin("m").Resolve(lookup, &secrets); err != nil {
				t.Fatal(err)
			}
			if got := secrets.Redact(value) != value; got != want {
				t.Errorf("redacted: %t", got)
			}
			shown := cfg.Show()
			visible := !want && strings.Contains(settings, "VALUE")
			if strings.Contains(shown.String(), value) != visible || strings.Contains(string(shown.Config), value) != visible {
				t.Errorf("shown as\n%s%s", shown, shown.Config)
			}
		})
	}
}

func TestAShortPasswordIsRedactedOnlyInItsURL(t *testing.T) {
	var secrets secret.Set
	if _, err := modelWith("url: http://admin:cat@h/").mustLoad(t).Plugin("m").Resolve(noVariables, &secrets); err != nil {
		t.Fatal(err)
	}
	if got := secrets.Redact("a cat at http://admin:cat@h/"); got != "a cat at http://[redacted]h/" {
		t.Fatal(got)
	}
}

func TestAURLsCredentialsAreRedactedAsTheyAreSent(t *testing.T) {
	for address, sent := range map[string]string{
		"http://me:${PASSWORD}@h/": "bWU6cEBzcyB3b3Jk", // me:p@ss word
		"http://me:cat@h/":         "bWU6Y2F0",
		"https://${TOKEN}@h/":      "dG9rZW4tMTIzOg==",
		"http://h/?key=abc%2Bdefg": "abc+defg",
	} {
		var secrets secret.Set
		env := environment{"PASSWORD": "p%40ss%20word", "TOKEN": "token-123"}
		if _, err := modelWith("url: "+address).mustLoad(t).Plugin("m").Resolve(env.lookup, &secrets); err != nil {
			t.Fatal(err)
		}
		if got := secrets.Redact(sent); got != secret.Mask {
			t.Errorf("%s leaves %s", address, got)
		}
	}
}
