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

// Parse returns a text's tree, or nil if it is too costly.
func Parse(source []byte) ast.Node {
	if !affordable(source) {
		return nil
	}
	root := dialect().Parse(text.NewReader(source))
	if !drawable(root, 0) {
		return nil
	}
	return root
}

// dialect knows neither HTML nor the definitions of links, so both stay text, and no block depends on another.
var dialect = sync.OnceValue(func() parser.Parser {
	isHTML := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	return parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), isHTML)...),
		parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), isHTML)...),
		parser.WithInlineParsers(util.Prioritized(extension.NewStrikethroughParser(), 500)),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	)
})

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
