// Package access says who may do what: the tokens and roles that the API and the console share.
// docs/access.md is its reference.
package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/protocol"
)

// Roles is a set of roles.
type Roles uint8

// The roles, in the order of roleNames.
const (
	Client Roles = 1 << iota
	Operator
	Auditor

	AllRoles = Client | Operator | Auditor
	// Overseers may look over the whole fleet, and Speakers may talk to an agent.
	Overseers = Operator | Auditor
	Speakers  = Client | Operator
)

var roleNames = []string{"client", "operator", "auditor"}

// Join lists the roles by name.
func (r Roles) Join(separator string) string {
	var names []string
	for i, name := range roleNames {
		if r&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, separator)
}

// Token is a bearer token.
type Token struct {
	// Name is logged as the actor of its requests' inputs.
	Name   string
	Roles  Roles
	Secret string
}

const (
	rootName  = "api"
	minSecret = 16
)

// RootToken returns the token that has every right.
func RootToken(secret string) Token { return Token{rootName, AllRoles, secret} }

// A name has no colon, so it cannot pass for a worker or a command line, which are logged as KIND:NAME.
var tokenName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._@+-]*$`) // a counted repeat would add 3 ms to every start

// AppendTokens adds the tokens in text, one to a line as "NAME ROLE[,ROLE] SECRET". A word that starts with # starts a comment.
// An error never quotes the text, since any word of a malformed line may be the secret.
func AppendTokens(tokens []Token, text string) ([]Token, error) {
	for i, line := range strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		words := strings.Fields(line)
		if comment := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); comment >= 0 {
			words = words[:comment]
		}
		if len(words) == 0 {
			continue
		}
		token, err := parseToken(words)
		if err == nil && slices.ContainsFunc(tokens, func(other Token) bool { return other.Secret == token.Secret }) {
			err = errors.New("another token has the same secret")
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		tokens = append(tokens, token)
	}
	return tokens, nil
}

func parseToken(words []string) (Token, error) {
	if len(words) != 3 {
		return Token{}, errors.New("a token is three words: NAME ROLE SECRET")
	}
	token := Token{Name: words[0], Secret: words[2]}
	for role := range strings.SplitSeq(words[1], ",") {
		i := slices.Index(roleNames, role)
		if i < 0 {
			return Token{}, fmt.Errorf("the second word must be %s, or several with commas between", AllRoles.Join(" or "))
		}
		token.Roles |= 1 << i
	}
	switch {
	case !tokenName.MatchString(token.Name) || utf8.RuneCountInString(token.Name) > 64:
		return Token{}, errors.New("a name is up to 64 letters, digits and ._@+-, and starts with a letter or digit")
	case slices.Contains([]string{rootName, "cli", session.Actor}, token.Name):
		return Token{}, fmt.Errorf("the log already uses the name %s", token.Name)
	case len(token.Secret) < minSecret:
		return Token{}, fmt.Errorf("a secret needs at least %d characters", minSecret)
	}
	return token, nil
}

// Permits returns nil if the token has one of the roles.
func (t *Token) Permits(roles Roles) error {
	if t.Roles&roles != 0 {
		return nil
	}
	return protocol.Errorf(protocol.CodeForbidden, "this call needs the role %s, and the token %s has only %s", roles.Join(" or "), t.Name, t.Roles.Join(" and "))
}

// Find returns the token that has a secret, or nil.
func Find(tokens []Token, secret string) *Token {
	return match(tokens, strings.TrimSpace(secret), func(t *Token) string { return t.Secret })
}

// match returns the token whose proof was given, or nil. It compares digests, and all of them,
// so that the time taken tells nothing of a secret, not even its length.
func match(tokens []Token, given string, proof func(*Token) string) (found *Token) {
	digest := sha256.Sum256([]byte(given))
	for i := range tokens {
		if known := sha256.Sum256([]byte(proof(&tokens[i]))); subtle.ConstantTimeCompare(digest[:], known[:]) == 1 && given != "" {
			found = &tokens[i]
		}
	}
	return found
}
