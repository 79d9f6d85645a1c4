package table

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// value is a JSON value in a form that compares exactly. The zero value is an absent one.
type value struct {
	kind jsontext.Kind
	text string
	// number is set for a number, and for a string that spells one.
	number  string
	items   []value
	members map[string]value
}

func (v *value) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch v.kind = dec.PeekKind(); v.kind {
	case '[':
		return json.UnmarshalDecode(dec, &v.items)
	case '{':
		return json.UnmarshalDecode(dec, &v.members)
	}
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	v.text = token.String()
	if raw := jsontext.Value(v.text); raw.Kind() == '0' && raw.IsValid() && strings.TrimSpace(v.text) == v.text {
		v.number = normalize(v.text)
	}
	return nil
}

// equal lets a number match a string that spells it, since models and YAML both confuse the two.
func (v value) equal(other value) bool {
	if v.kind == '0' || other.kind == '0' {
		return v.number == other.number
	}
	return v.kind == other.kind && v.text == other.text &&
		slices.EqualFunc(v.items, other.items, value.equal) && maps.EqualFunc(v.members, other.members, value.equal)
}

// normalize gives equal JSON numbers one spelling. It works on the digits: a float64 would round
// long ids, and a big.Rat would take for ever over 1e999999999.
func normalize(number string) string {
	mantissa, power, scaled := strings.Cut(strings.ToLower(number), "e")
	unsigned := strings.TrimPrefix(mantissa, "-")
	sign := mantissa[:len(mantissa)-len(unsigned)]
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	exponent, err := strconv.ParseInt(power, 10, 32)
	if scaled && err != nil {
		return number
	}
	exponent += int64(len(digits) - len(significant) - len(fraction))
	return sign + significant + "e" + strconv.FormatInt(exponent, 10)
}
