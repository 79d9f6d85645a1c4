package config

import (
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

const blank = " \t\n"

var (
	lineBreaks = regexp.MustCompile(`[ \t]*\n[ \t\n]*`)
	innerTab   = regexp.MustCompile(`[^ \t\n] *\t+ *[^ \t\n]`)
)

// tokenize returns the tokens of text without its comments, and mends what the library silently misreads.
func tokenize(text string) (tokens token.Tokens, err error) {
	last := &token.Token{}
	for _, t := range lexer.Tokenize(text) {
		if t.Type == token.CommentType {
			continue
		}
		if t.Type == token.DocumentHeaderType && last.Type == t.Type {
			continue // the parser would stop reading here
		}
		if at := last.Position; last.Type == token.SequenceEntryType && t.Position.Line > at.Line && t.Position.Column <= at.Column {
			// The parser would make the key after an empty "-" that item's value.
			tokens = append(tokens, token.New("null", " null", &token.Position{Line: at.Line, Column: at.Column + 2}))
		}
		switch {
		case t.Type == token.DoubleQuoteType && innerTab.MatchString(t.Origin):
			// The lexer has skipped some of what follows the closing quote.
			return nil, &yaml.SyntaxError{Message: `write a tab inside double quotes as \t`, Token: t}
		case t.Type == token.StringType && last.Indicator == token.BlockScalarIndicator:
			t.Value = withTrailingSpaces(t.Value, t.Origin)
		case t.Indicator == token.NotIndicator && t.Type != token.InvalidType:
			mendPlain(t)
		}
		tokens, last = append(tokens, t), t
	}
	return tokens, nil
}

// withTrailingSpaces gives a block scalar back the spaces that ended its last line.
func withTrailingSpaces(value, source string) string {
	if value == "" || strings.HasSuffix(value, "\n") {
		return value
	}
	spaces, _, _ := strings.Cut(source[len(strings.TrimRight(source, blank)):], "\n")
	return strings.TrimRight(value, " \t") + spaces
}

// mendPlain folds a scalar that has no quotes afresh, since the lexer drops its tabs and keeps some line breaks.
func mendPlain(t *token.Token) {
	source := strings.Trim(t.Origin, blank)
	if !strings.ContainsAny(source, "\t\n") {
		return
	}
	folded := lineBreaks.ReplaceAllStringFunc(source, func(gap string) string {
		if breaks := strings.Count(gap, "\n"); breaks > 1 {
			return strings.Repeat("\n", breaks-1)
		}
		return " "
	})
	// A token's source can hold more than its value, so only the spacing may change.
	if strings.Join(strings.Fields(folded), "") == strings.Join(strings.Fields(t.Value), "") {
		t.Value = folded
	}
}
