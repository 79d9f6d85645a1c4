package provider

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/reel/reel/pkg/events"
)

var (
	// lenient reads what servers really send.
	lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	// storable writes the same bytes every time, with U+FFFD for whatever is not UTF-8.
	storable = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
)

// Unmarshal reads a provider's JSON into v. Its error is a retryable *events.Failure.
func Unmarshal(data []byte, v any) error {
	if err := json.Unmarshal(data, v, lenient); err != nil {
		return Malformed(err.Error())
	}
	return nil
}

// Malformed reports a reply that does not follow its wire format.
func Malformed(problem string) *events.Failure {
	return &events.Failure{Kind: events.KindServer, Retryable: true, Message: "the reply is malformed: " + problem}
}

// Present reports whether a member was there and not null.
func Present(v jsontext.Value) bool { return len(v) > 0 && v.Kind() != 'n' }

// Blank reports whether a member was missing, null or the empty string.
func Blank(v jsontext.Value) bool { return !Present(v) || string(v) == `""` }
