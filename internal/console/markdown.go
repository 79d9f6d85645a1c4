package console

import (
	"html"
	"net/url"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/reel/reel/internal/markdown"
	"github.com/reel/reel/internal/render"
)

var markup = sync.OnceValue(func() renderer.Renderer {
	return renderer.NewRenderer(htmlrenderer.WithHardWraps(), renderer.WithNodeRenderers(
		util.Prioritized(links{}, 0),
		util.Prioritized(extension.NewTaskCheckBoxHTMLRenderer(), 500),
		util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 500),
		util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 500),
		util.Prioritized(htmlrenderer.NewRenderer(), 1000),
	))
})

// markdownHTML renders what a model wrote, unless that is made to be slow. It loads nothing, and links only to other sites' pages.
func markdownHTML(text string) (_ string, ok bool) {
	source := []byte(render.Inert(text))
	var page strings.Builder
	if root := markdown.ParseWhole(source); root == nil || markup().Render(&page, source, root) != nil {
		return "", false
	}
	return render.Inert(page.String()), true // an entity such as &#x202e; has become its character by now
}

// links renders links, and images as links.
type links struct{}

func (l links) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		r.Register(kind, l.render)
	}
	r.Register(ast.KindLinkReferenceDefinition, l.renderDefinition)
}

// renderDefinition shows what Markdown would hide, since any words can be written in that form.
func (links) renderDefinition(w util.BufWriter, source []byte, node ast.Node, entering bool) (_ ast.WalkStatus, err error) {
	if entering {
		_, err = w.WriteString(`<p class="muted">` + html.EscapeString(string(node.Lines().Value(source))) + "</p>")
	}
	return ast.WalkSkipChildren, err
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
