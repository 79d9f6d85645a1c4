package access

import (
	"slices"
	"strings"
	"testing"
)

const secretA, secretB = "aaaaaaaaaaaaaaaa", "bbbbbbbbbbbbbbb#"

func TestTokensAsPeopleSaveThem(t *testing.T) {
	got, err := AppendTokens(nil, "\uFEFF# the shop\r\n\r\nzoë@example.com\toperator,auditor  "+secretA+" # until May\r\nweb client "+secretB)
	want := []Token{{"zoë@example.com", Operator | Auditor, secretA}, {"web", Client, secretB}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestABadTokenNamesItsLineAndNotItsSecret(t *testing.T) {
	for line, want := range map[string]string{
		secretB:                         "three words",
		"web " + secretB + " client":    "client or operator or auditor",
		"web client, " + secretB:        "client or operator or auditor",
		"tool:refund client " + secretB: "a name is",
		"kernel client " + secretB:      "already uses the name kernel",
		"web client short":              "at least 16",
		"web client " + secretA:         "same secret",
	} {
		_, err := AppendTokens([]Token{RootToken(secretA)}, "\n"+line)
		if err == nil || !strings.HasPrefix(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secretB) {
			t.Errorf("%q: got %v, want %q", line, err, want)
		}
	}
}

func FuzzAppendTokens(f *testing.F) {
	f.Add("web client,auditor " + secretA + " # note\n")
	f.Fuzz(func(t *testing.T, text string) {
		tokens, _ := AppendTokens(nil, text)
		for _, token := range tokens {
			if token.Roles == 0 || token.Name == "" || strings.Contains(token.Name, ":") || len(token.Secret) < minSecret {
				t.Errorf("accepted %+v", token)
			}
		}
	})
}
