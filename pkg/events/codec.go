package events

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
	"time"
)

// envelope is an event in any layout: its members may have been reordered, spaced out or added to.
type envelope struct {
	V         int           `json:"v"`
	SessionID string        `json:"session_id"`
	Seq       uint64        `json:"seq"`
	Time      time.Time     `json:"ts"`
	Type      Type          `json:"type"`
	Actor     string        `json:"actor"`
	Cause     uint64        `json:"cause"`
	TraceID   string        `json:"trace_id"`
	Input     bool          `json:"input"`
	More      bool          `json:"more"`
	Ignorable bool          `json:"ignorable"`
	Payload   payloadReader `json:"payload"`
	Hash      string        `json:"hash"`
}

// Seal chains e to the hash before it ("" for seq 1), sets e.Hash, and appends e's line to dst.
func Seal(dst []byte, e *Event, previous string) ([]byte, error) {
	_, custom := e.Payload.(*Custom)
	if custom && (e.Type() == "" || core[e.Type()] != nil) { // it would not read back as it was written
		return dst, fmt.Errorf("cannot store a custom event of type %q: it needs a type of its own", e.Type())
	}
	line, err := appendBody(dst, e, custom)
	if err != nil {
		return dst, fmt.Errorf("cannot store %s: %w", e.Type(), err)
	}
	hash := chain(previous, line[len(dst):])
	e.Hash = string(hash[:])
	return append(append(append(line, hashOpen...), hash[:]...), hashClose+"\n"...), nil
}

// chain returns the hash of a line's body, in hex.
func chain(previous string, body []byte) (hash [2 * sha256.Size]byte) {
	h := sha256.New()
	h.Write(append(hash[:0], previous...))
	h.Write(body)
	var sum [sha256.Size]byte
	hex.Encode(hash[:], h.Sum(sum[:0]))
	return hash
}

// Decode parses one line. It refuses an unknown version, and an unknown type that is not ignorable.
func Decode(line []byte) (Event, error) {
	if e, ok := decodeStored(line); ok {
		return e, nil
	}
	return decodeAny(line)
}

func decodeAny(line []byte) (Event, error) {
	var env envelope
	env.Payload.of = &env.Type
	err := json.Unmarshal(line, &env)
	switch {
	case env.V != Version && env.V != 0:
		return Event{}, fmt.Errorf("format version %d is unknown: this reel reads version %d", env.V, Version)
	case err != nil:
		return Event{}, err
	case env.V == 0 || env.Seq == 0 || env.Type == "":
		return Event{}, errors.New(`not a reel event: it needs "v", "seq" and "type"`)
	}
	if err := CheckSessionID(env.SessionID); err != nil {
		return Event{}, err
	}
	payload, err := env.Payload.finish(env.Ignorable)
	if err != nil {
		return Event{}, fmt.Errorf("seq %d: %w", env.Seq, err)
	}
	return Event{
		SessionID: env.SessionID, Seq: env.Seq, Time: env.Time, Actor: env.Actor, Cause: env.Cause,
		TraceID: env.TraceID, Input: env.Input, More: env.More, Payload: payload, Hash: env.Hash,
	}, nil
}

// payloadReader decodes a payload in one pass if the type came first, as it does in stored lines.
// In a line whose members were reordered, it keeps the bytes until the type is known.
type payloadReader struct {
	of      *Type
	payload Payload
	raw     jsontext.Value
}

func (r *payloadReader) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if r.payload = newPayload(*r.of); r.payload != nil {
		return json.UnmarshalDecode(dec, r.payload)
	}
	return json.UnmarshalDecode(dec, &r.raw)
}

func (r *payloadReader) finish(ignorable bool) (Payload, error) {
	if r.payload != nil {
		return r.payload, nil
	}
	if payload := newPayload(*r.of); payload != nil {
		return payload, json.Unmarshal(r.raw, payload)
	}
	if !ignorable {
		return nil, fmt.Errorf("event type %q is unknown and not marked ignorable", *r.of)
	}
	return &Custom{Name: *r.of, Data: r.raw}, nil
}

func newPayload(t Type) Payload {
	sample, ok := core[t]
	if !ok {
		return nil
	}
	return reflect.New(reflect.TypeOf(sample).Elem()).Interface().(Payload)
}
