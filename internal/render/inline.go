package render

import (
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	extast "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/text"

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
	link := func(node ast.Node, destination text.Value) {
		spans = append(p.spans(spans, node, style.And(terminal.Underline)), span{style.And(terminal.Faint), " (" + p.literal(destination) + ")"})
	}
	// mark is kept where there is no colour to tell its meaning.
	mark := func(mark string) span { return span{style, when(!bool(p.Colour), mark)} }
	for node := range parent.Children() {
		switch node := node.(type) {
		case *ast.Text:
			spans = append(spans, span{style, p.literal(node.Value) + when(node.SoftLineBreak() || node.HardLineBreak(), "\n")})
		case *ast.CodeSpan:
			spans = append(spans, mark("`"), span{style.And(terminal.Cyan), p.literal(node.Value)}, mark("`"))
		case *extast.Strikethrough:
			spans = append(p.spans(append(spans, mark("~~")), node, style.And(terminal.Struck)), mark("~~"))
		case *ast.Emphasis:
			spans = p.spans(spans, node, style.And(terminal.Italic))
		case *ast.Strong:
			spans = p.spans(spans, node, style.And(terminal.Bold))
		case *ast.AutoLink:
			spans = append(spans, span{style.And(terminal.Underline), p.literal(node.Label)})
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
func (p page) literal(value text.Value) string { return Inert(value.Value(p.source)) }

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
