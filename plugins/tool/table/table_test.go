package table

import (
	"math/big"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/plugin"
)

func call(t *testing.T, settings, arguments string) plugin.ToolResult {
	t.Helper()
	tool, err := Factory().New(plugin.Env{}, []byte(settings))
	if err != nil {
		t.Fatal(err)
	}
	result, err := tool.(plugin.Tool).Call(t.Context(), plugin.ToolCall{Arguments: []byte(arguments)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestFirstMatchingRowAnswers(t *testing.T) {
	const orders = `{"rows": [
		{"when": {"id": 1, "rush": true}, "error": "too late"},
		{"when": {"id": 1}, "result": {"z": 12345678901234567890, "a": "<é>"}},
		{"when": {"id": 2}, "result": "say \"hi\""}
	], "otherwise": {"result": "unknown"}}`
	for arguments, want := range map[string]plugin.ToolResult{
		`{"id": 1, "rush": true}`:  {Content: "too late", IsError: true},
		`{"id": 1, "rush": false}`: {Content: `{"z":12345678901234567890,"a":"<é>"}`},
		`{"id": "2"}`:              {Content: `say "hi"`},
		`{}`:                       {Content: "unknown"},
	} {
		if got := call(t, orders, arguments); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", arguments, got)
		}
	}
}

func TestMatching(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{`1042`, `"1042"`, true}, {`1042`, `1.0420e3`, true}, {`0`, `-0.0`, true}, {`null`, `null`, true},
		{`{"a":[1,"x"],"b":2}`, `{"b":"2","a":[1.0,"x"]}`, true}, {`1e999999999`, `10e999999998`, true},
		{`9007199254740993`, `9007199254740992`, false}, {`1`, `-1`, false}, {`"1.0"`, `"1.00"`, false},
		{`7`, `"007"`, false}, {`7`, `" 7"`, false}, {`true`, `"true"`, false}, {`0`, `""`, false},
		{`[1,2]`, `[2,1]`, false}, {`[]`, `{}`, false}, {`0`, `null`, false},
	} {
		for _, pair := range [][2]string{{c.a, c.b}, {c.b, c.a}} {
			got := call(t, `{"rows":[{"when":{"v":`+pair[0]+`},"result":"hit"}]}`, `{"v":`+pair[1]+`}`)
			if got.IsError == c.equal {
				t.Errorf("%s against %s: got %+v", pair[0], pair[1], got)
			}
		}
	}
}

func TestBadRowsAreNamed(t *testing.T) {
	for settings, want := range map[string]string{
		`{"rows":[{"result":1},{"when":{"id":1}}]}`: "rows: row 2: give either",
		`{"rows":[{"result":1,"error":"x"}]}`:       "rows: row 1: give either",
		`{"rows":[],"otherwise":{}}`:                "otherwise: give either",
		`{"rows":[{"wen":{}}]}`:                     "wen",
	} {
		if _, err := Factory().New(plugin.Env{}, []byte(settings)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}

func FuzzNormalizeKeepsTheValue(f *testing.F) {
	number := regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,3})?$`)
	for _, seed := range []string{"1042", "-0.0100E+3", "0e5", "100e-2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !number.MatchString(text) {
			t.Skip()
		}
		want, _ := new(big.Rat).SetString(text)
		digits, _ := want.FloatPrec()
		normal := normalize(text)
		if got, ok := new(big.Rat).SetString(normal); !ok || got.Cmp(want) != 0 || normal != normalize(want.FloatString(digits)) {
			t.Errorf("%s became %s", text, normal)
		}
	})
}
