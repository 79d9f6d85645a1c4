package console

import (
	"html"
	"io"
	"net/url"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/renderer"
	htmlrenderer "github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"

	"github.com/reel/reel/internal/markdown"
	"github.com/reel/reel/internal/render"
)

var markup = sync.OnceValue(func() htmlrenderer.Renderer {
	link := htmlrenderer.NodeRendererFunc(renderLink)
	return htmlrenderer.New(htmlrenderer.WithHardWraps(),
		htmlrenderer.WithExtensions(extension.NewTaskListItemHTMLRenderer(), extension.NewStrikethroughHTMLRenderer(),
			extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		htmlrenderer.WithNodeRenderers(map[ast.NodeKind]htmlrenderer.NodeRenderer{
			ast.KindLink: link, ast.KindImage: link, ast.KindAutoLink: link,
			ast.KindLinkReferenceDefinition: htmlrenderer.NodeRendererFunc(renderDefinition),
		}))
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

// renderDefinition shows what Markdown would hide, since any words can be written in that form.
func renderDefinition(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (_ ast.WalkStatus, err error) {
	if n, ok := node.(*ast.LinkReferenceDefinition); ok && entering {
		text := "[" + n.Label.Str(source) + "]: " + n.Destination.Str(source)
		if !n.Title.IsEmpty() {
			text += ` "` + n.Title.Str(source) + `"`
		}
		_, err = io.WriteString(w, `<p class="muted">`+html.EscapeString(text)+"</p>")
	}
	return ast.WalkSkipChildren, err
}

// renderLink renders links, and images as links.
func renderLink(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	if !entering {
		_, err := io.WriteString(w, "</a>")
		return ast.WalkContinue, err
	}
	var target, label string
	switch n := node.(type) {
	case *ast.Link:
		target = n.Destination.Value(source)
	case *ast.Image:
		target, label = n.Destination.Value(source), "[image] "
	case *ast.AutoLink:
		target, label = n.Destination.Value(source), n.Label.Value(source)
	}
	target = html.UnescapeString(string(util.URLEscape([]byte(target)))) // which also writes & as an entity
	attributes := ` title="` + html.EscapeString(target) + `"`
	if u, err := url.Parse(target); err == nil && (u.Scheme == "mailto" || u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")) {
		attributes += strings.Replace(attributes, "title", "href", 1) + ` target="_blank" rel="noopener noreferrer nofollow"`
	}
	_, err := io.WriteString(w, "<a"+attributes+">"+html.EscapeString(label))
	return ast.WalkContinue, err
}
