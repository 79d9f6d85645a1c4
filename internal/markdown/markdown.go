// Package markdown parses what a model wrote, for the terminal and the console to draw.
// It refuses a text that is made to cost far more than its length, which they then show as it is.
package markdown

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	extast "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"
)

// Drawing a line costs more with each block that it lies in, and with each column of its table.
const maxDepth, maxColumns = 32, 64

// Each reference to a link repeats its address, so together they may be longer than the text.
const maxLinkGrowth = 4

// Parse returns a text's tree, or nil if it is too costly. No block depends on another, so
// they can be drawn one by one: references to links and their definitions stay text.
func Parse(source []byte) ast.Node { return parse(byBlocks(), source) }

// ParseWhole is Parse for a text that is drawn at once, in which a link may be defined anywhere.
func ParseWhole(source []byte) ast.Node { return parse(whole(), source) }

func parse(p parser.Parser, source []byte) ast.Node {
	if !affordable(source) {
		return nil
	}
	root := p.Parse(source)
	if !drawable(root, 0) || linkBytes(root, source) > maxLinkGrowth*len(source) {
		return nil
	}
	return root
}

var (
	byBlocks = sync.OnceValue(func() parser.Parser { return dialect() })
	whole    = sync.OnceValue(func() parser.Parser { return dialect(util.Prioritized(parser.LinkReferenceParagraphTransformer, 100)) })
)

// dialect is CommonMark with GitHub's tables, tasks and strikethrough. It knows no HTML, so that stays text.
func dialect(transformers ...util.PrioritizedValue[parser.ParagraphTransformer]) parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(ranked(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(), parser.NewCodeBlockParser(),
			parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(), parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(ranked(parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(), parser.NewEmphasisParser())...),
		parser.WithParagraphTransformers(transformers...),
		parser.WithExtensions(extension.NewStrikethroughParser(), extension.NewTaskListItemParser(), extension.NewTableParser()),
	)
}

// ranked has parsers tried in the order given, and after a task's box.
func ranked[T any](parsers ...T) (ranks []util.PrioritizedValue[T]) {
	for i, p := range parsers {
		ranks = append(ranks, util.Prioritized(p, i+1))
	}
	return ranks
}

// affordable reports whether a text can be parsed in time that is in step with its length. The parser
// takes time by the square of a paragraph's marks, and fills every short row of a table out with cells.
func affordable(source []byte) bool {
	var work, cells, marks, columns int
	for line := range bytes.Lines(source) {
		if len(bytes.Trim(line, " \t\n")) == 0 {
			marks, columns = 0, 0
		}
		for _, b := range line {
			if strings.IndexByte("*_~`[]<>+-.)", b) >= 0 {
				marks++
				work += marks
			}
		}
		columns = max(columns, bytes.Count(line, []byte("|")))
		cells += columns
	}
	return work <= 500*len(source) && cells <= len(source)
}

func drawable(node ast.Node, depth int) bool {
	if depth > maxDepth || node.Kind() == extast.KindTableHeader && node.ChildCount() > maxColumns {
		return false
	}
	for child := range node.Children() {
		if !drawable(child, depth+1) {
			return false
		}
	}
	return true
}

func linkBytes(node ast.Node, source []byte) (n int) {
	switch link := node.(type) {
	case *ast.Link:
		n = len(link.Destination.Bytes(source))
	case *ast.Image:
		n = len(link.Destination.Bytes(source))
	}
	for child := range node.Children() {
		n += linkBytes(child, source)
	}
	return n
}
