package squeeze

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"testing"
)

const line = `{"v":1,"session_id":"s","seq":5,"ts":"2027-01-01T00:00:00Z","type":"model_request","actor":"kernel","cause":4,"trace_id":"","payload":{"model":"m"}}`

func TestWhatIsStoredStaysReadable(t *testing.T) {
	if got := fmt.Sprintf("%x", sha256.Sum256(wording)); got != "282c4522dd280458edddebfa43440084f5d22c5c221e111a8cda0f411bb09e7c" {
		t.Errorf("the dictionary has changed, to %s, and no stored log could be read", got)
	}
	if got := Decode([]byte("\x94\x01R'\x00\x00s\x11(\x005\x01)\x01\x00D027-01-01T00:00:00\xca\n\x01\x004!\v\x15\x00\x17\fm\"}}")); string(got) != line {
		t.Errorf("got %q", got)
	}
}

func TestAShortEventShrinksByHalf(t *testing.T) {
	if size := len(Encode([]byte(line))); size > len(line)/2 {
		t.Errorf("%d bytes became %d", len(line), size)
	}
}

func TestOtherBytesDecodeToNothing(t *testing.T) {
	whole := Encode([]byte(line))
	for name, stored := range map[string][]byte{
		"empty": nil, "plain": []byte(line), "cut": whole[:len(whole)-1], "too long": Encode(make([]byte, MaxSize+1)),
	} {
		if got := Decode(stored); got != nil {
			t.Errorf("%s: got %.40q", name, got)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, seed := range [][]byte{nil, []byte(line), wording, bytes.Repeat([]byte(line), MaxSize/len(line))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := Decode(Encode(data)); len(data) <= MaxSize && !bytes.Equal(got, data) {
			t.Errorf("got %.80q", got)
		}
		if size := len(Decode(data)); size > MaxSize {
			t.Errorf("decoded %d bytes", size)
		}
	})
}
