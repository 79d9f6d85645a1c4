package terminal

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/term"
)

// typingPause is how long the keys must rest before a person counts as having stopped typing.
const typingPause = time.Second

// Mute keeps what is typed between two reads off the screen, until the next read shows it.
func (e *Editor) Mute() (undo func()) {
	fd := int(e.in.Fd())
	before, err := term.GetState(fd)
	if err != nil || !Draws(e.out) || mute(fd) != nil {
		return func() {}
	}
	return func() { _ = term.Restore(fd, before) }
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
	dropped = typing || buffered > 0
	for typing = dropped; typing && err == nil && ctx.Err() == nil; {
		typing, err = dropInput(fd, typingPause)
	}
	return dropped, err
}
