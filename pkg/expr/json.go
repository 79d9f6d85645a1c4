package expr

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// object is a map whose keys come in order, so that replay goes through it the same way.
type object struct {
	traits.Mapper
	keys []string
}

func newObject[V any](members map[string]V) ref.Val {
	return &object{types.NewMap(types.DefaultTypeAdapter, members), slices.Sorted(maps.Keys(members))}
}

func (o *object) Iterator() traits.Iterator {
	return types.NewStringList(types.DefaultTypeAdapter, o.keys).Iterator()
}

// fromJSON returns null for text that is not JSON.
func fromJSON(text string) ref.Val {
	if !jsontext.Value(text).IsValid() {
		return types.NullValue
	}
	return decode(jsontext.NewDecoder(strings.NewReader(text)))
}

// decode reads a value of valid JSON, so no read can fail.
func decode(dec *jsontext.Decoder) ref.Val {
	switch token, _ := dec.ReadToken(); token.Kind() {
	case '{':
		members := map[string]ref.Val{}
		for name, _ := dec.ReadToken(); name.Kind() == '"'; name, _ = dec.ReadToken() {
			key := name.String()
			members[key] = decode(dec)
		}
		return newObject(members)
	case '[':
		var items []ref.Val
		for dec.PeekKind() != ']' {
			items = append(items, decode(dec))
		}
		_, _ = dec.ReadToken()
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case '"':
		return types.String(token.String())
	case '0':
		return number(token.String())
	case 't', 'f':
		return types.Bool(token.Bool())
	}
	return types.NullValue
}

// number makes a whole number an integer, however it is written, and any other a double
// that is on the right side of every constant of up to 15 digits.
func number(text string) ref.Val {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(n)
	}
	nearest, err := strconv.ParseFloat(text, 64)
	if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); err != nil || len(text) > 1000 || len(exponent) > len("-999") {
		return types.NewErr("the number is out of range")
	}
	exact, _ := new(big.Rat).SetString(text)
	switch {
	case exact.IsInt() && exact.Num().IsInt64():
		return types.Int(exact.Num().Int64())
	case exact.IsInt() && exact.Num().IsUint64():
		return types.Uint(exact.Num().Uint64())
	}
	// Rounding must not land on a constant: 100.000000000000000001 is more than 100.
	constant, _ := new(big.Rat).SetString(strconv.FormatFloat(nearest, 'e', 14, 64))
	if rounded, _ := constant.Float64(); rounded == nearest && exact.Cmp(constant) != 0 {
		nearest = math.Nextafter(nearest, math.Inf(exact.Cmp(constant)))
	}
	return types.Double(nearest)
}

func toJSON(value ref.Val) (data jsontext.Value, ok bool) {
	var plain any
	switch v := value.(type) {
	case types.Null:
	case types.Bool, types.Int, types.Uint, types.Double, types.String, types.Timestamp:
		plain = v.Value()
	case traits.Mapper:
		members := map[string]jsontext.Value{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			key, isText := it.Next().(types.String)
			if members[string(key)], ok = toJSON(v.Get(key)); !ok || !isText {
				return nil, false
			}
		}
		plain = members
	case traits.Lister:
		var items []jsontext.Value
		for it := v.Iterator(); it.HasNext() == types.True; {
			if data, ok = toJSON(it.Next()); !ok {
				return nil, false
			}
			items = append(items, data)
		}
		plain = items
	default:
		return nil, false
	}
	data, err := json.Marshal(plain, json.Deterministic(true))
	return data, err == nil
}
