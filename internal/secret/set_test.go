package secret

import (
	"fmt"
	"sync"
	"testing"
)

func TestRedactFindsEachSpelling(t *testing.T) {
	var s Set
	s.Add("p\"ä ss/w&rd\n")
	for _, text := range []string{
		`p"ä ss/w&rd`, `p\"ä ss/w&rd`, `p\"ä ss\/w&rd`, `p\"\u00e4 ss/w&rd`, `p\"ä ss/w\u0026rd`,
		`p%22%C3%A4+ss%2Fw%26rd`, `p%22%C3%A4%20ss%2Fw%26rd`, `p%22%C3%A4%20ss/w%26rd`, `p%22%C3%A4%20ss%2Fw&rd`,
		`p%22%C3%A4%20ss/w&rd`,
	} {
		if got := s.Redact("<" + text + ">"); got != "<"+Mask+">" {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestRedactLeavesNoPartOfALongerSecret(t *testing.T) {
	var s Set
	s.Add("abcdefgh")
	s.Add("abcdefgh-and-more")
	if got := s.Redact("abcdefgh-and-more abcdefgh"); got != Mask+" "+Mask {
		t.Fatal(got)
	}
}

func TestShortValuesAndNilSetsChangeNothing(t *testing.T) {
	for _, s := range []*Set{nil, {}} {
		s.Add("")
		s.Add("ollama")
		if got := s.Redact("ollama runs"); got != "ollama runs" {
			t.Fatal(got)
		}
	}
}

func TestConcurrentAddsAreAllKept(t *testing.T) {
	var s Set
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			value := fmt.Sprintf("secret-%03d", i)
			s.Add(value)
			if got := s.Redact(value); got != Mask {
				t.Errorf("%s became %s", value, got)
			}
		})
	}
	wg.Wait()
}
