package console

import (
	"context"
	"html"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/reel/reel/internal/render"
)

// converter has no parser for HTML, which so stays text, nor for link definitions, which can multiply a text's size.
var converter = sync.OnceValue(func() goldmark.Markdown {
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewHTMLBlockParser() })
	inlines := slices.DeleteFunc(parser.DefaultInlineParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewRawHTMLParser() })
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithInlineParsers(inlines...))),
		goldmark.WithExtensions(extension.Strikethrough, extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(htmlrenderer.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(links{}, 0))),
	)
})

// markdown renders what a model wrote. It loads nothing, and links only to other sites' pages.
func markdown(text string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		return converter().Convert([]byte(render.Inert(text)), w)
	})
}

// affordable reports whether a text can be rendered in time that is in step with its length. The parser
// takes time by the square of a paragraph's marks, and fills every short row of a table out with cells.
func affordable(text string) bool {
	var work, cells, marks, columns int
	for line := range strings.Lines(text) {
		if strings.Trim(line, " \t\n") == "" {
			marks, columns = 0, 0
		}
		for _, r := range line {
			if strings.ContainsRune("*_~`[]<>+-.)", r) {
				marks++
				work += marks
			}
		}
		columns = max(columns, strings.Count(line, "|"))
		cells += columns
	}
	return work <= 500*len(text) && cells <= len(text)
}

// links renders links, and images as links.
type links struct{}

func (l links) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		r.Register(kind, l.render)
	}
}

func (links) render(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		_, err := w.WriteString("</a>")
		return ast.WalkContinue, err
	}
	var target []byte
	var label string
	switch n := node.(type) {
	case *ast.Link:
		target = util.URLEscape(n.Destination, true)
	case *ast.Image:
		target, label = util.URLEscape(n.Destination, true), "[image] "
	case *ast.AutoLink:
		target, label = util.URLEscape(n.URL(source), false), string(n.Label(source))
	}
	attributes := ` title="` + html.EscapeString(string(target)) + `"`
	if u, err := url.Parse(string(target)); err == nil && (u.Scheme == "mailto" || u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")) {
		attributes += strings.Replace(attributes, "title", "href", 1) + ` target="_blank" rel="noopener noreferrer nofollow"`
	}
	_, err := w.WriteString("<a" + attributes + ">" + html.EscapeString(label))
	return ast.WalkContinue, err
}
