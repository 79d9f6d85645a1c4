package similarity

import (
	"testing"

	"github.com/reel/reel/pkg/events"
)

func TestText(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want float64
	}{
		{"Order 1042 has shipped.", "order 1042 has SHIPPED", 1}, {"a b c d", "a b x y", 0.5}, {"no no no", "no", 0.5},
		{"订单已发", "订单取消", 0.5}, {"", "", 1}, {"yes", "", 0},
	} {
		if got := Text(c.a, c.b); got != c.want {
			t.Errorf("Text(%q, %q) = %v, want %v", c.a, c.b, got, c.want)
		}
	}
}

func TestCalls(t *testing.T) {
	call := func(arguments string) []events.Call { return []events.Call{{Name: "t", Arguments: arguments}} }
	for pair, want := range map[[2]string]bool{
		{`{"a":1,"b":"é"}`, `{ "b": "\u00e9", "a": 1.0 }`}: true, {"", "{}"}: true,
		{`{"id":9007199254740992}`, `{"id":9007199254740993}`}: false, {`{"a":`, `{"b":`}: false,
	} {
		if got := Calls(call(pair[0]), call(pair[1])); got != want {
			t.Errorf("Calls%q = %v", pair, got)
		}
	}
}
