package events

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"
)

// The fixed text of a stored line, in order. The hash is the last member, and covers the bytes before it.
// Reflection over these short members costs more than most payloads do, so only payloads go through it.
const (
	sessionKey    = `{"v":1,"session_id":`
	seqKey        = `,"seq":`
	timeKey       = `,"ts":`
	typeKey       = `,"type":`
	actorKey      = `,"actor":`
	causeKey      = `,"cause":`
	traceKey      = `,"trace_id":`
	inputFlag     = `,"input":true`
	moreFlag      = `,"more":true`
	ignorableFlag = `,"ignorable":true`
	payloadKey    = `,"payload":`
	hashOpen      = `,"hash":"`
	hashClose     = `"}`
)

var deterministic = json.Deterministic(true)

// appendBody appends e's line, up to its hash.
func appendBody(line []byte, e *Event, ignorable bool) ([]byte, error) {
	line, badID := jsontext.AppendQuote(append(line, sessionKey...), e.SessionID)
	line = strconv.AppendUint(append(line, seqKey...), e.Seq, 10)
	line, badTime := e.Time.UTC().AppendText(append(line, timeKey+`"`...))
	line, badType := jsontext.AppendQuote(append(line, `"`+typeKey...), e.Type())
	line, badActor := jsontext.AppendQuote(append(line, actorKey...), e.Actor)
	line = strconv.AppendUint(append(line, causeKey...), e.Cause, 10)
	line, badTrace := jsontext.AppendQuote(append(line, traceKey...), e.TraceID)
	if e.Input {
		line = append(line, inputFlag...)
	}
	if e.More {
		line = append(line, moreFlag...)
	}
	if ignorable {
		line = append(line, ignorableFlag...)
	}
	buf := bytes.NewBuffer(append(line, payloadKey...))
	badPayload := json.MarshalWrite(buf, e.Payload, deterministic)
	return buf.Bytes(), cmp.Or(badID, badTime, badType, badActor, badTrace, badPayload)
}

// cutHash parts a stored line into what its hash covers and that hash, which is nil if the line ends otherwise.
func cutHash(line []byte) (body, hash []byte) {
	end := len(line) - len(hashClose)
	start := end - 2*sha256.Size
	if start < 0 || !bytes.HasSuffix(line[:start], []byte(hashOpen)) || string(line[end:]) != hashClose {
		return line, nil
	}
	return line[:start-len(hashOpen)], line[start:end]
}

// Identify returns the session and seq at the start of a line as Seal writes it, and reads no further.
// The id is part of the line. If the line starts in any other way, it is nil.
func Identify(line []byte) (id []byte, seq uint64) {
	s := scanner{rest: line}
	id, seq = s.text(sessionKey), s.number(seqKey)
	if s.failed || !s.has(",") || !isSessionID(string(id)) {
		return nil, 0
	}
	return id, seq
}

// decodeStored reads a core event in the layout that Seal writes. It refuses nothing:
// any other line is left to decodeAny, which would read this one the same.
func decodeStored(line []byte) (e Event, ok bool) {
	body, hash := cutHash(line)
	s := scanner{rest: body}
	id, seq := s.text(sessionKey), s.number(seqKey)
	at, kind, actor := s.text(timeKey), s.text(typeKey), s.text(actorKey)
	cause, trace := s.number(causeKey), s.text(traceKey)
	e = Event{Seq: seq, Cause: cause, Input: s.has(inputFlag), More: s.has(moreFlag), Payload: newPayload(Type(kind))}
	if s.failed || !s.has(payloadKey) || seq == 0 || e.Payload == nil || hash == nil || plainLength(hash) < len(hash) ||
		!isStrictUTC(at) || e.Time.UnmarshalText(at) != nil || json.Unmarshal(s.rest, e.Payload) != nil {
		return Event{}, false
	}
	texts := string(id) + string(actor) + string(trace) + string(hash) // one allocation for the four
	e.SessionID, texts = texts[:len(id)], texts[len(id):]
	e.Actor, texts = texts[:len(actor)], texts[len(actor):]
	e.TraceID, e.Hash = texts[:len(trace)], texts[len(trace):]
	return e, isSessionID(e.SessionID)
}

// isStrictUTC rules out what package time accepts and RFC 3339 does not: an hour of one digit, and a decimal comma.
func isStrictUTC(at []byte) bool {
	return len(at) >= 20 && at[13] == ':' && at[19] != ',' && at[len(at)-1] == 'Z'
}

// scanner takes members off the front of a line.
type scanner struct {
	rest   []byte
	failed bool
}

// has takes a fixed text, if that comes next.
func (s *scanner) has(text string) bool {
	if len(s.rest) < len(text) || string(s.rest[:len(text)]) != text {
		return false
	}
	s.rest = s.rest[len(text):]
	return true
}

// text takes a member whose value is a plain string.
func (s *scanner) text(key string) (value []byte) {
	opened := s.has(key) && s.has(`"`)
	n := plainLength(s.rest)
	value, s.rest = s.rest[:n], s.rest[n:]
	s.failed = s.failed || !opened || !s.has(`"`)
	return value
}

// number takes a member whose value is a whole number, too short to overflow.
func (s *scanner) number(key string) (value uint64) {
	found, n := s.has(key), 0
	for ; n < len(s.rest) && '0' <= s.rest[n] && s.rest[n] <= '9'; n++ {
		value = 10*value + uint64(s.rest[n]-'0')
	}
	s.failed = s.failed || !found || n == 0 || n > 19 || n > 1 && s.rest[0] == '0'
	s.rest = s.rest[n:]
	return value
}

// plainLength counts the leading bytes that are ASCII and stand for themselves in a JSON string.
func plainLength(text []byte) int {
	for i, c := range text {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return i
		}
	}
	return len(text)
}
