package schema

import (
	"bytes"
	stdjson "encoding/json" // the validator knows exact numbers only as this package's Number
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
)

// maxDigits bounds a number's length and its exponent, since exact arithmetic spells both out.
const maxDigits = 1000

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// decode parses one JSON value into the form that the validator takes.
func decode(document []byte) (any, error) {
	dec := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(dec)
	dec.Reset(bytes.NewBuffer(document))
	value, err := decodeValue(dec)
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("not valid JSON at byte %d: %w", syntactic.ByteOffset, syntactic.Err)
	}
	if errors.Is(err, io.EOF) {
		return nil, errors.New("not valid JSON: it is empty")
	}
	if err != nil {
		return nil, err
	}
	if end := dec.InputOffset(); len(bytes.Trim(document[end:], " \t\r\n")) > 0 {
		return nil, fmt.Errorf("not valid JSON at byte %d: text follows the value", end)
	}
	return value, nil
}

func decodeValue(dec *jsontext.Decoder) (any, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return decodeObject(dec)
	case '[':
		return decodeArray(dec)
	case '"':
		return token.String(), nil
	case '0':
		number := token.String()
		if !inRange(number) {
			return nil, fmt.Errorf("%.80s: the number has more than %d digits", dec.StackPointer(), maxDigits)
		}
		return stdjson.Number(number), nil
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}

func decodeObject(dec *jsontext.Decoder) (any, error) {
	object := map[string]any{}
	for {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		name := token.String()
		if object[name], err = decodeValue(dec); err != nil {
			return nil, err
		}
	}
}

func decodeArray(dec *jsontext.Decoder) (any, error) {
	array := []any{}
	for dec.PeekKind() != ']' {
		item, err := decodeValue(dec)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := dec.ReadToken()
	return array, err
}

func inRange(number string) bool {
	if at := strings.IndexAny(number, "eE"); at >= 0 {
		exponent, err := strconv.Atoi(number[at+1:])
		if err != nil || exponent > maxDigits || exponent < -maxDigits {
			return false
		}
	}
	return len(number) <= maxDigits
}
