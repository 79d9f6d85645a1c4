package config

import (
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// The library's parser takes time that grows with the square of a collection's length, and of its
// depth. So long collections are parsed in pieces and joined again, and depth has a limit.
const (
	pieceLength = 200
	maxDepth    = 200
)

// parseSyntax parses YAML, at most length entries of a block collection at a time.
func parseSyntax(text string, length int) (*ast.File, error) {
	s := &splitter{length: length, open: []*collection{{out: new(token.Tokens)}}, rest: map[*token.Token][]*token.Tokens{}}
	tokens, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	if err := s.split(tokens); err != nil {
		return nil, err
	}
	file := s.parse(s.open[0].out)
	for _, document := range file.Docs {
		ast.Walk(s, document)
	}
	for first := range s.rest {
		// Nothing may be lost, even if the splitter and the parser disagree about a collection.
		s.fail(&yaml.SyntaxError{Message: "the entries that follow are not well formed", Token: first})
	}
	return file, s.err
}

// collection is a block mapping or list whose tokens are being dealt out.
type collection struct {
	first   *token.Token
	column  int
	list    bool
	entries int
	// out is the piece that its tokens go to.
	out *token.Tokens
}

type splitter struct {
	length int
	// open holds the file, and then the collections around the current token.
	open []*collection
	// rest maps the first token of a long collection to its pieces after the first.
	rest map[*token.Token][]*token.Tokens
	err  error
}

func (s *splitter) split(tokens token.Tokens) error {
	flow := 0 // the depth in [ ] and { }
	for i, t := range tokens {
		if flow == 0 {
			s.track(tokens, i)
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			flow++
		case token.SequenceEndType, token.MappingEndType:
			flow--
		}
		if flow+len(s.open) > maxDepth {
			return &yaml.SyntaxError{Message: "the values are nested too deeply", Token: t}
		}
		out := s.top().out
		*out = append(*out, t)
	}
	return nil
}

func (s *splitter) top() *collection { return s.open[len(s.open)-1] }

// track follows the block structure to the i-th token.
func (s *splitter) track(tokens token.Tokens, i int) {
	t, before := tokens[i], &token.Token{Position: &token.Position{}}
	if i > 0 {
		before = tokens[i-1]
	}
	leads := before.Position.Line < t.Position.Line || before.Type == token.SequenceEntryType
	switch {
	case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
		s.open = s.open[:1]
	case t.Type == token.SequenceEntryType:
		s.enter(t, true)
	case !leads || before.Indicator == token.BlockScalarIndicator:
	case t.Indicator == token.NodePropertyIndicator || t.Indicator == token.BlockStructureIndicator:
		s.leave(t, false) // it may start a key that has an anchor, a tag or a "?"
	case i+1 < len(tokens) && tokens[i+1].Type == token.MappingValueType && tokens[i+1].Position.Line == t.Position.Line:
		s.enter(t, false)
	}
}

// leave closes the collections that an entry at t cannot belong to.
func (s *splitter) leave(t *token.Token, list bool) {
	for column := t.Position.Column; len(s.open) > 1; s.open = s.open[:len(s.open)-1] {
		if c := s.top(); c.column < column || c.column == column && (list || !c.list) {
			return
		}
	}
}

// enter counts the entry that starts at t, and starts a new piece with it if the last is full.
func (s *splitter) enter(t *token.Token, list bool) {
	s.leave(t, list)
	c := s.top()
	if c.first == nil || c.column != t.Position.Column || c.list != list {
		s.open = append(s.open, &collection{first: t, column: t.Position.Column, list: list, entries: 1, out: c.out})
		return
	}
	if c.entries%s.length == 0 {
		c.out = new(token.Tokens)
		s.rest[c.first] = append(s.rest[c.first], c.out)
	}
	c.entries++
}

func (s *splitter) parse(piece *token.Tokens) *ast.File {
	file, err := parser.Parse(*piece, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		s.fail(err)
		return &ast.File{}
	}
	return file
}

func (s *splitter) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Visit joins a collection's further pieces to it.
func (s *splitter) Visit(syntax ast.Node) ast.Visitor {
	switch whole := syntax.(type) {
	case *ast.SequenceNode:
		for _, piece := range s.restOf[*ast.SequenceNode](whole.Start) {
			whole.Values = append(whole.Values, piece.Values...)
		}
	case *ast.MappingNode:
		for _, pair := range whole.Values {
			for _, piece := range s.restOf[*ast.MappingNode](pair.Key.GetToken()) {
				whole.Values = append(whole.Values, piece.Values...)
			}
		}
	}
	return s
}

// restOf parses the further pieces of the collection that has the token first.
func (s *splitter) restOf[N ast.Node](first *token.Token) (pieces []N) {
	for _, tokens := range s.rest[first] {
		for _, document := range s.parse(tokens).Docs {
			piece, ok := document.Body.(N)
			if !ok {
				return nil
			}
			pieces = append(pieces, piece)
		}
	}
	delete(s.rest, first)
	return pieces
}
