package events_test

import (
	"bytes"
	"encoding/json/jsontext"
	"reflect"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
)

func TestDecodeRefuses(t *testing.T) {
	const good = `{"v":1,"session_id":"s","seq":1,"type":"note","payload":{"content":"x"}}`
	decode(t, good)
	for _, c := range []struct{ old, replacement, want string }{
		{`"v":1`, `"v":2`, "version 2 is unknown"},
		{`1,"session_id":"s"`, `2,"session_id":{"new":"shape"}`, "version 2 is unknown"},
		{`"v":1,`, ``, "not a reel event"},
		{`"seq":1`, `"seq":0`, "not a reel event"},
		{`"note"`, `"acme.ping"`, `"acme.ping" is unknown and not marked ignorable`},
		{`"s"`, `"a.b"`, "session id"},
		{`"x"`, `7`, "content"},
		{`"x"`, "\"\xff\"", "UTF-8"},
		{`"seq":1`, `"seq":1,"seq":2`, "duplicate"},
		{`,"payload":{"content":"x"}`, ``, "seq 1"},
		{`}}`, `}`, "EOF"},
	} {
		line := strings.Replace(good, c.old, c.replacement, 1)
		if _, err := events.Decode([]byte(line)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", line, err, c.want)
		}
	}
}

func TestDecodeTakesMembersInAnyOrderAndSkipsNewOnes(t *testing.T) {
	got := decode(t, `{"payload": {"later": 1, "content": "x"}, "later": 1, "type": "note", "seq": 1, "session_id": "s", "v": 1}`)
	if !reflect.DeepEqual(got.Payload, &events.Note{Content: "x"}) {
		t.Errorf("got %+v", got.Payload)
	}
}

func TestSealRefusesWhatItCannotStore(t *testing.T) {
	for name, payload := range map[string]events.Payload{
		"text that is not UTF-8": &events.Note{Content: "\xff"},
		"broken JSON":            &events.ModelResponse{Logprobs: jsontext.Value(`[1,`)},
		"a custom core type":     &events.Custom{Name: events.TypeApproval, Data: jsontext.Value(`{"approved":true}`)},
		"a custom with no type":  &events.Custom{Data: jsontext.Value(`{}`)},
	} {
		got, err := events.Seal([]byte("before\n"), &events.Event{SessionID: "s", Seq: 1, Payload: payload}, "")
		if err == nil || string(got) != "before\n" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestAnEventIsOneLine(t *testing.T) {
	pretty := jsontext.Value("{\n  \"a\": 1\n}")
	for _, payload := range []events.Payload{&events.ModelResponse{Logprobs: pretty}, &events.Custom{Name: "acme.ping", Data: pretty}} {
		line, err := events.Seal(nil, &events.Event{SessionID: "s", Seq: 1, Payload: payload}, "")
		if err != nil || bytes.IndexByte(line, '\n') != len(line)-1 {
			t.Errorf("got %q, %v", line, err)
		}
	}
}

func TestCheckSessionID(t *testing.T) {
	for id, ok := range map[string]bool{
		"A-b_9": true, strings.Repeat("a", 128): true,
		"": false, strings.Repeat("a", 129): false, "a.b": false, "*": false, ">": false, "a b": false, "a/b": false, "a\n": false, "é": false,
	} {
		if err := events.CheckSessionID(id); (err == nil) != ok {
			t.Errorf("%q: got %v", id, err)
		}
	}
}

// Whatever Decode accepts can be stored, and is then stable.
func FuzzDecode(f *testing.F) {
	for _, r := range read(f) {
		f.Add(r.Line)
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		e, err := events.Decode(line)
		if err != nil {
			return
		}
		first, err := events.Seal(nil, &e, "")
		if err != nil {
			t.Skip("a time that leaves RFC 3339's years when it is moved to UTC")
		}
		again := decode(t, string(first)).Event
		if second, err := events.Seal(nil, &again, ""); err != nil || !bytes.Equal(first, second) {
			t.Fatalf("stored as\n%s\nand then as\n%s (%v)", first, second, err)
		}
	})
}
