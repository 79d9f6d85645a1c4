package render

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	extast "github.com/yuin/goldmark/v2/extension/ast"

	"github.com/reel/reel/internal/markdown"
	"github.com/reel/reel/internal/terminal"
)

// maxBlock is the most text that is parsed at once.
const maxBlock = 64 << 10

// page lays Markdown out as lines for a terminal.
type page struct {
	terminal.Colour
	source []byte
}

// markdownLines returns inert text as lines of at most that many columns. Lines of code are left whole, to be copied.
func markdownLines(source []byte, columns int, colour terminal.Colour) []string {
	if root := markdown.Parse(source); root != nil {
		return page{colour, source}.blocks(root, columns)
	}
	return strings.Split(expandTabs(strings.TrimSuffix(string(source), "\n")), "\n")
}

func (p page) blocks(parent ast.Node, columns int) (lines []string) {
	for node := range parent.Children() {
		if len(lines) > 0 && parent.Kind() != ast.KindListItem {
			lines = append(lines, "")
		}
		lines = append(lines, p.block(node, max(columns, 10))...)
	}
	return lines
}

func (p page) block(node ast.Node, columns int) (lines []string) {
	switch node := node.(type) {
	case *ast.Heading:
		mark := span{text: when(!bool(p.Colour), strings.Repeat("#", node.Level)+" ")}
		return p.wrap(p.spans(append([]span{mark}, box(node)...), node, terminal.Bold.And(terminal.Magenta)), columns)
	case *ast.ThematicBreak:
		return []string{p.Paint(terminal.Faint, strings.Repeat("─", min(columns, 40)))}
	case *ast.CodeBlock:
		for line := range strings.Lines(node.Value.Str(p.source)) {
			lines = append(lines, when(!bool(p.Colour), "    ")+p.Paint(terminal.Cyan, expandTabs(strings.TrimSuffix(line, "\n"))))
		}
		return lines
	case *ast.Blockquote:
		bar := p.Paint(terminal.Faint, "│ ")
		return indented(p.blocks(node, columns-2), bar, bar)
	case *ast.List:
		number := node.Start
		for item := node.FirstChild(); item != nil; item, number = item.NextSibling(), number+1 {
			marker := cmp.Or(when(node.IsOrdered(), fmt.Sprintf("%d. ", number)), "• ")
			width := terminal.Width(marker)
			lines = append(lines, indented(p.blocks(item, columns-width), marker, strings.Repeat(" ", width))...)
		}
		return lines
	case *extast.Table:
		return p.table(node, columns)
	}
	return p.wrap(p.spans(box(node), node, terminal.Plain), columns)
}

// box returns the check box that a block starts with, if it is a task's first.
func box(block ast.Node) []span {
	status, isTask := extension.TaskStatusOf(block.Parent())
	if !isTask || block.PreviousSibling() != nil {
		return nil
	}
	return []span{{terminal.Plain, cmp.Or(when(status == extension.TaskStatusCompleted, "☑ "), "☐ ")}}
}

func expandTabs(text string) string { return strings.ReplaceAll(text, "\t", "    ") }

func indented(lines []string, first, others string) []string {
	if len(lines) == 0 {
		return []string{first}
	}
	for i := range lines {
		lines[i], first = first+lines[i], others
	}
	return lines
}

// table narrows its widest columns until it fits, and wraps their cells.
func (p page) table(table *extast.Table, columns int) (lines []string) {
	const gap = "  "
	header := table.FirstChild()
	nodes, aligned := []ast.Node{header}, slices.Collect(header.Children())
	if body := header.NextSibling(); body != nil {
		nodes = slices.AppendSeq(nodes, body.Children())
	}
	var rows [][][]span
	widths, style := make([]int, len(aligned)), terminal.Bold
	for _, row := range nodes {
		cells := make([][]span, len(widths))
		for i, cell := 0, row.FirstChild(); i < len(cells) && cell != nil; i, cell = i+1, cell.NextSibling() {
			cells[i] = p.spans(nil, cell, style)
			for _, line := range p.wrap(cells[i], columns) {
				widths[i] = max(widths[i], terminal.Width(line))
			}
		}
		rows, style = append(rows, cells), terminal.Plain
	}
	total := func(limit int) (sum int) {
		for _, width := range widths {
			sum += min(width, limit) + len(gap)
		}
		return sum - len(gap)
	}
	limit := columns
	for limit > 6 && total(limit) > columns {
		limit--
	}
	for r, row := range rows {
		var own []string
		var used int
		for i, cell := range row {
			width := min(widths[i], limit)
			for n, line := range p.wrap(cell, max(width, 2)) {
				if n == len(own) {
					own = append(own, "")
				}
				start := used
				if aligned[i].(*extast.TableCell).Alignment == extast.AlignRight {
					start += width - terminal.Width(line)
				}
				own[n] = pad(own[n], start) + line
			}
			used += width + len(gap)
		}
		if lines = append(lines, own...); r == 0 {
			lines = append(lines, p.Paint(terminal.Faint, strings.Repeat("─", total(limit))))
		}
	}
	return lines
}

// lastBlockAt returns where the last block of the whole lines starts. No text that follows can change those before it.
func lastBlockAt(source []byte) int {
	root := markdown.Parse(source[:bytes.LastIndexByte(source, '\n')+1])
	if root == nil {
		return 0
	}
	last := root.LastChild()
	if last == nil || last.PreviousSibling() == nil || last.Kind() == extast.KindTable { // a table may begin inside a paragraph
		return 0
	}
	at := last.Pos()
	if paragraph, ok := last.(*ast.Paragraph); ok { // whose Pos is -1 if it has one line
		at = paragraph.Source()[0].Start
	}
	return bytes.LastIndexByte(source[:min(max(at, 0), len(source))], '\n') + 1
}
