package render

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"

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
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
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
		return p.wrap(p.spans([]span{mark}, node, terminal.Bold.And(terminal.Magenta)), columns)
	case *ast.ThematicBreak:
		return []string{p.Paint(terminal.Faint, strings.Repeat("─", min(columns, 40)))}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		for line := range strings.Lines(string(node.Lines().Value(p.source))) {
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
	return p.wrap(p.spans(nil, node, terminal.Plain), columns)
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
	var rows [][][]span
	widths := make([]int, len(table.Alignments))
	for row, style := table.FirstChild(), terminal.Bold; row != nil; row, style = row.NextSibling(), terminal.Plain {
		cells := make([][]span, len(widths))
		for i, cell := 0, row.FirstChild(); i < len(cells) && cell != nil; i, cell = i+1, cell.NextSibling() {
			cells[i] = p.spans(nil, cell, style)
			for _, line := range p.wrap(cells[i], columns) {
				widths[i] = max(widths[i], terminal.Width(line))
			}
		}
		rows = append(rows, cells)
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
				if table.Alignments[i] == extast.AlignRight {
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
	if last == nil || last.PreviousSibling() == nil || last.Kind() == extast.KindTable || last.Pos() < 0 { // a table may begin inside a paragraph
		return 0
	}
	return bytes.LastIndexByte(source[:min(last.Pos(), len(source))], '\n') + 1
}
