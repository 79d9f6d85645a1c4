package schema

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
)

const order = `{"type":"object","additionalProperties":false,"required":["id","items"],"properties":{
	"id":{"type":"string","pattern":"^[0-9]+$"},
	"note":{"anyOf":[{"type":"string"},{"type":"null"}]},
	"items":{"type":"array","items":{"$ref":"#/$defs/item"}}},
	"$defs":{"item":{"type":"object","properties":{"count":{"type":"integer","maximum":9007199254740992}}}}}`

func mustCompile(t testing.TB, raw string) *Schema {
	t.Helper()
	s, err := Compile(jsontext.Value(raw))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestCheck(t *testing.T) {
	s := mustCompile(t, order)
	for document, want := range map[string]string{
		` {"id":"7","items":[{"count":9007199254740992}]} `: "",
		`{"id":"7","items":[{"count":9007199254740993}]}`:   "items.0.count: must be at most 9007199254740992",
		`{"id":"7","items":[{"count":1e999999999}]}`:        "/items/0/count: the number has more than 1000 digits",
		`{"id":"hunter2","items":[]}`:                       "id: must match ^[0-9]+$",
		`{"id":"7","items":[],"note":1}`:                    "note: fits no alternative (got number, want string | got number, want null)",
		`{"z":1,"b":2,"a":3,"id":4}`: "a: is not a known property; b: is not a known property; " +
			"id: got number, want string; items: is required; z: is not a known property",
		`[]`:                  "got array, want object",
		``:                    "not valid JSON: it is empty",
		`{} {}`:               "not valid JSON at byte 2: text follows the value",
		`{"id":"1","id":"2"}`: "not valid JSON at byte 10: duplicate object member name",
		`{"items":[`:          "not valid JSON at byte 10: unexpected EOF",
	} {
		for range 20 { // the validator walks maps
			got := ""
			if err := s.Check([]byte(document)); err != nil {
				got = err.Error()
			}
			if got != want {
				t.Fatalf("%s:\n got %s\nwant %s", document, got, want)
			}
		}
	}
}

func TestManyFaultsMakeAShortMessage(t *testing.T) {
	err := mustCompile(t, `{"items":{"type":"string"}}`).Check([]byte("[" + strings.Repeat("1,", 999) + "1]"))
	if err == nil || !strings.HasSuffix(err.Error(), "; and 990 more") || len(err.Error()) > 400 {
		t.Fatal(err)
	}
}

func TestCompileLoadsNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(path, []byte(`{"type":"string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, ref := range []string{"file://" + filepath.ToSlash(path), "other.json"} {
		if _, err := Compile(jsontext.Value(`{"$ref":"` + ref + `"}`)); err == nil || !strings.Contains(err.Error(), "nothing outside it") {
			t.Errorf("%s: %v", ref, err)
		}
	}
}

func TestCompileRefusesBadSchemas(t *testing.T) {
	for _, raw := range []string{`{"type":"strnig"}`, `{"required":"id"}`, `{"pattern":"("}`, `{"$ref":"#/nowhere"}`, `{`} {
		if _, err := Compile(jsontext.Value(raw)); err == nil {
			t.Errorf("%s compiled", raw)
		}
	}
}

func TestLookaheadIsLeftToTheTool(t *testing.T) {
	s := mustCompile(t, `{"$schema":"http://json-schema.org/draft-07/schema#","type":"string","pattern":"^(?!\\.)\\w+$"}`)
	if s.Check([]byte(`"a"`)) != nil || s.Check([]byte(`1`)) == nil {
		t.Fatal("the rest of the schema must still hold")
	}
}

func TestDerive(t *testing.T) {
	type Auth struct {
		Key string `json:"key" secret:"true"`
	}
	type settings struct {
		Auth
		Wait  events.Duration `json:"wait,omitzero" jsonschema:"How long."`
		Any   *jsontext.Value `json:"any,omitzero"`
		Hosts map[string]Auth `json:"hosts,omitempty"`
	}
	derived, err := Derive(reflect.TypeFor[settings]())
	if err != nil {
		t.Fatal(err)
	}
	got, _ := json.Marshal(derived)
	key := `"key":{"type":"string","writeOnly":true}`
	closed := `"required":["key"],"additionalProperties":false}`
	want := `{"type":"object","properties":{` + key + `,"wait":{"type":"string","description":"How long."},"any":true,` +
		`"hosts":{"type":"object","additionalProperties":{"type":"object","properties":{` + key + `},` + closed + `}},` + closed
	if string(got) != want {
		t.Fatalf("\n got %s\nwant %s", got, want)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(`{"id":"7","items":[{"count":1e3}],"note":null}`)
	s := mustCompile(f, order)
	f.Fuzz(func(t *testing.T, document string) {
		first, second := s.Check([]byte(document)), s.Check([]byte(document))
		if first == nil && !jsontext.Value(document).IsValid() {
			t.Fatal("accepted what is not JSON")
		}
		if (first == nil) != (second == nil) || first != nil && first.Error() != second.Error() {
			t.Fatalf("%v, then %v", first, second)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	s, document := mustCompile(b, order), []byte(`{"id":"1042","items":[{"count":2}]}`)
	b.ReportAllocs()
	for b.Loop() {
		if err := s.Check(document); err != nil {
			b.Fatal(err)
		}
	}
}
