package terminal

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"
)

// typingPause is how long the keys must rest before a person counts as having stopped typing.
const typingPause = time.Second

// input is a terminal's keys, starting with those that were collected between two reads.
type input struct {
	*os.File
	ahead bytes.Buffer
}

func (in *input) Read(p []byte) (int, error) {
	if in.ahead.Len() > 0 {
		return in.ahead.Read(p)
	}
	return in.File.Read(p)
}

// Mute keeps what is typed or pasted between two reads whole and off the screen, until the next read shows it.
func (e *Editor) Mute() (undo func()) {
	fd := int(e.in.Fd())
	before, err := term.GetState(fd)
	if err != nil || !Draws(e.out) || mute(fd) != nil {
		return func() {}
	}
	e.muted = true
	return func() {
		e.stopCollecting()
		e.muted = false
		fmt.Fprint(e.out, leavePastes)
		_ = term.Restore(fd, before)
	}
}

// rest ends a read. A muted terminal goes on marking pastes, for the next one.
func (e *Editor) rest() {
	if !e.muted {
		fmt.Fprint(e.out, leavePastes)
	} else if e.reading == nil { // otherwise that has the keys
		e.collecting = collect(int(e.in.Fd()), &e.in.ahead)
	}
}

func (e *Editor) stopCollecting() {
	if e.collecting != nil {
		e.collecting()
		e.collecting = nil
	}
}

// Ask is Read for a question, which nothing that was typed before it may answer.
func (e *Editor) Ask(ctx context.Context, question string) (string, error) {
	dropped, err := e.dropTypedAhead(ctx)
	if err != nil {
		return "", err
	}
	if dropped {
		fmt.Fprintln(e.out, ColourOf(e.out).Paint(Faint, "What you typed before this question was dropped."))
	}
	return e.Read(ctx, question, nil)
}

// dropTypedAhead goes on for as long as the typing does, or the end of "is it ready" would be a yes.
func (e *Editor) dropTypedAhead(ctx context.Context) (dropped bool, err error) {
	e.stopCollecting()
	fd := int(e.in.Fd())
	cooked, err := term.MakeRaw(fd) // a line that is not finished cannot be read otherwise
	if err != nil {
		return false, err
	}
	defer func() { _ = term.Restore(fd, cooked) }()
	if e.reading != nil { // it would take the keys from under us, so it must end first
		fmt.Fprint(e.out, "Press Enter to go on.\r\n")
		if _, err := e.await(ctx, nil); err != nil {
			return false, err
		}
	}
	buffered, _ := e.keys.Discard(e.keys.Buffered())
	typing, err := dropInput(fd, 0)
	dropped = typing || buffered+e.in.ahead.Len() > 0
	e.in.ahead.Reset()
	for typing = dropped; typing && err == nil && ctx.Err() == nil; {
		typing, err = dropInput(fd, typingPause)
	}
	return dropped, err
}
