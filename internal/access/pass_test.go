package access

import (
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestAPassStandsForItsTokenOnly(t *testing.T) {
	tokens := []Token{RootToken(secretA), {"web", Client, secretB}}
	now := time.Unix(1_800_000_000, 0)
	pass := tokens[1].Pass("cookie", now.Add(time.Hour))
	if got := FindByPass(tokens, "cookie", pass, now); got != &tokens[1] || strings.Contains(pass, secretB) {
		t.Errorf("the pass %s stands for %v", pass, got)
	}
	_, signature, _ := strings.Cut(pass, ".")
	for why, got := range map[string]*Token{
		"out of date":       FindByPass(tokens, "cookie", pass, now.Add(time.Hour)),
		"another purpose":   FindByPass(tokens, "link", pass, now),
		"a replaced secret": FindByPass([]Token{{"web", Client, secretA}}, "cookie", pass, now),
		"extended":          FindByPass(tokens, "cookie", strconv.FormatInt(now.Unix()+7200, 36)+"."+signature, now),
		"empty":             FindByPass(tokens, "cookie", "", now),
		"used as a secret":  Find(tokens, pass),
	} {
		if got != nil {
			t.Errorf("%s: it stands for %s", why, got.Name)
		}
	}
}
