package render

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"github.com/reel/reel/internal/terminal"
)

// span is text in one style.
type span struct {
	style terminal.Style
	text  string
}

// spans appends the text of a node's children.
func (p page) spans(spans []span, parent ast.Node, style terminal.Style) []span {
	// link shows where it leads, so that its words cannot disguise that.
	link := func(node ast.Node, destination []byte) {
		spans = append(p.spans(spans, node, style.And(terminal.Underline)), span{style.And(terminal.Faint), " (" + literal(destination) + ")"})
	}
	// marked keeps the marks where there is no colour to tell their meaning.
	marked := func(node ast.Node, mark string, own terminal.Style) {
		around := span{style, when(!bool(p.Colour), mark)}
		spans = append(p.spans(append(spans, around), node, style.And(own)), around)
	}
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			text := strings.ReplaceAll(string(node.Value(p.source)), "\n", " ")
			if !node.IsRaw() {
				text = literal(node.Value(p.source))
			}
			spans = append(spans, span{style, text + when(node.SoftLineBreak() || node.HardLineBreak(), "\n")})
		case *ast.CodeSpan:
			marked(node, "`", terminal.Cyan)
		case *extast.Strikethrough:
			marked(node, "~~", terminal.Struck)
		case *ast.Emphasis:
			spans = p.spans(spans, node, style.And([]terminal.Style{terminal.Italic, terminal.Bold}[node.Level-1]))
		case *extast.TaskCheckBox:
			spans = append(spans, span{style, when(node.IsChecked, "☑ ") + when(!node.IsChecked, "☐ ")})
		case *ast.AutoLink:
			spans = append(spans, span{style.And(terminal.Underline), string(node.Label(p.source))})
		case *ast.Link:
			link(node, node.Destination)
		case *ast.Image:
			link(node, node.Destination)
		default:
			spans = p.spans(spans, node, style)
		}
	}
	return spans
}

// literal resolves escapes and entities. One such as &#27; is a control character, so the text is made inert again.
func literal(source []byte) string {
	return Inert(string(util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(source)))))
}

// wrap breaks spans into painted lines, at spaces and between wide characters.
func (p page) wrap(spans []span, columns int) (lines []string) {
	type letter struct {
		rune
		style terminal.Style
	}
	var line []letter
	// used is the line's width, and breakAt the last place where it may end.
	var used, breakAt int
	end := func(at int) {
		var text, run strings.Builder
		own := line[:at]
		for len(own) > 0 && own[len(own)-1].rune == ' ' {
			own = own[:len(own)-1]
		}
		for i, l := range own {
			if run.WriteRune(l.rune); i == len(own)-1 || own[i+1].style != l.style {
				text.WriteString(p.Paint(l.style, run.String()))
				run.Reset()
			}
		}
		lines, line, used, breakAt = append(lines, text.String()), line[at:], 0, 0
		for _, l := range line {
			used += terminal.RuneWidth(l.rune)
		}
	}
	for _, s := range spans {
		for _, r := range expandTabs(s.text) {
			width := terminal.RuneWidth(r)
			if width == 2 {
				breakAt = len(line)
			}
			if r == '\n' {
				end(len(line))
				continue
			}
			// A word that no line could hold, such as a URL, stays whole: the terminal wraps it.
			if r != ' ' && used+width > columns && breakAt > 0 {
				end(breakAt)
			}
			if line, used = append(line, letter{r, s.style}), used+width; r == ' ' || width == 2 {
				breakAt = len(line)
			}
		}
	}
	end(len(line))
	return lines
}
