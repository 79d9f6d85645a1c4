package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

// ErrInterrupt means that Ctrl-C was pressed with nothing typed.
var ErrInterrupt = errors.New("interrupted")

// Editor reads what a person types. Unlike term.Terminal, it has no limit on
// length, keeps a paste of many lines in one piece, and knows wide characters.
type Editor struct {
	in   *input
	keys *bufio.Reader
	out  io.Writer
	// reading is a read that its caller gave up on. It is the next caller's.
	reading chan pressed
	muted   bool
	// collecting, if set, stops the gathering of keys between two reads.
	collecting func()
}

type pressed struct {
	key
	err error
}

// NewEditor returns an editor of the terminal in, which shows its work on out.
// If out cannot draw, the terminal's own editing is all there is.
func NewEditor(in *os.File, out io.Writer) *Editor {
	keys := &input{File: in}
	return &Editor{in: keys, keys: bufio.NewReader(keys), out: out}
}

// Read returns the next text, or io.EOF after Ctrl-D. The arrow keys bring back those of the history.
func (e *Editor) Read(ctx context.Context, prompt string, history []string) (string, error) {
	if !Draws(e.out) {
		return e.readLine(ctx, prompt)
	}
	e.stopCollecting()
	cooked, err := term.MakeRaw(int(e.in.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(e.in.Fd()), cooked) }()
	fmt.Fprint(e.out, markPastes)
	defer e.rest()

	p := &prompting{Out: e.out, prompt: prompt, history: append(slices.Clone(history), ""), place: len(history)}
	defer p.keep()
	for done := false; !done && err == nil; {
		if e.reading != nil || e.keys.Buffered() == 0 {
			p.show()
		}
		var k key
		if k, err = e.await(ctx, readKey); err == nil {
			done, err = p.press(k)
		}
	}
	return string(p.text), err
}

func (e *Editor) readLine(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(e.out, prompt)
	line, err := e.await(ctx, func(in *bufio.Reader) (line key, err error) {
		line.text, err = in.ReadString('\n')
		return line, err
	})
	if err != nil {
		fmt.Fprintln(e.out)
	}
	return strings.ToValidUTF8(strings.TrimSuffix(line.text, "\n"), "\uFFFD"), err
}

// await returns when a read does, or when ctx ends.
func (e *Editor) await(ctx context.Context, read func(*bufio.Reader) (key, error)) (key, error) {
	if e.reading == nil {
		e.reading = make(chan pressed, 1)
		go func(result chan<- pressed) {
			k, err := read(e.keys)
			result <- pressed{k, err}
		}(e.reading)
	}
	select {
	case p := <-e.reading:
		e.reading = nil
		return p.key, p.err
	case <-ctx.Done():
		return key{}, context.Cause(ctx)
	}
}

// prompting is the work on one text.
type prompting struct {
	Area
	draft
	prompt string
	// history ends with the new text, and place is the one on show.
	history []string
	place   int
}

func (p *prompting) press(k key) (done bool, err error) {
	switch {
	case k.action == submit && p.at > 0 && p.at == len(p.text) && p.text[p.at-1] == '\\':
		p.text[p.at-1] = '\n'
	case k.action == submit:
		return true, nil
	case k.action == interrupt && len(p.text) == 0:
		return true, ErrInterrupt
	case k.action == interrupt:
		p.draft = draft{}
	case k.action == endOfInput && len(p.text) == 0:
		return true, io.EOF
	case k.action == clearScreen:
		fmt.Fprint(p.Out, "\x1b[H\x1b[2J")
		p.Area = Area{Out: p.Out}
	case k.action == up && !p.changeLine(up):
		p.recall(p.place - 1)
	case k.action == down && !p.changeLine(down):
		p.recall(p.place + 1)
	default:
		p.edit(k)
	}
	return false, nil
}

func (p *prompting) recall(place int) {
	if place >= 0 && place < len(p.history) {
		p.history[p.place] = string(p.text)
		p.draft, p.place = draftOf(p.history[place]), place
	}
}

// show draws as much of the text as fits, around the cursor.
func (p *prompting) show() {
	columns, room := Size(p.Out)
	rows, row, column := p.layout(p.prompt, columns)
	rows = rows[:min(len(rows), max(row+1, room-1))]
	if p.Show(rows); p.at < len(p.text) {
		p.Point(len(rows)-1-row, column)
	}
}

func (p *prompting) keep() {
	columns, _ := Size(p.Out)
	rows, _, _ := p.layout(p.prompt, columns)
	p.Keep(rows)
}
