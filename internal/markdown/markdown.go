// Package markdown parses what a model wrote, for the terminal and the console to draw.
// It refuses a text that is made to cost far more than its length, which they then show as it is.
package markdown

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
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
	root := p.Parse(text.NewReader(source))
	if !drawable(root, 0) || linkBytes(root) > maxLinkGrowth*len(source) {
		return nil
	}
	return root
}

var (
	byBlocks = sync.OnceValue(func() parser.Parser { return dialect() })
	whole    = sync.OnceValue(func() parser.Parser { return dialect(parser.DefaultParagraphTransformers()...) })
)

// dialect knows no HTML, so that stays text.
func dialect(more ...util.PrioritizedValue) parser.Parser {
	isHTML := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	return parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), isHTML)...),
		parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), isHTML)...),
		parser.WithInlineParsers(util.Prioritized(extension.NewStrikethroughParser(), 500), util.Prioritized(extension.NewTaskCheckBoxParser(), 0)),
		parser.WithParagraphTransformers(more...),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	)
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
	if table, ok := node.(*extast.Table); depth > maxDepth || ok && len(table.Alignments) > maxColumns {
		return false
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if !drawable(child, depth+1) {
			return false
		}
	}
	return true
}

func linkBytes(node ast.Node) (n int) {
	switch link := node.(type) {
	case *ast.Link:
		n = len(link.Destination)
	case *ast.Image:
		n = len(link.Destination)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		n += linkBytes(child)
	}
	return n
}
