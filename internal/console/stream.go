package console

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/reel/reel/internal/client"
)

// frameEvery is the least time between two frames of a stream.
const frameEvery = 50 * time.Millisecond

// draft is what the current attempt at a model request has written so far.
type draft struct {
	request         uint64
	text, reasoning strings.Builder
	// headless says that the text's start was missed, so the rest cannot be read as Markdown.
	headless bool
}

// follow takes in an update, and reports whether the draft looks different for it.
func (d *draft) follow(update client.Update) (changed bool) {
	if update.Retract != 0 || update.Delta != nil && update.Delta.Seq != d.request {
		*d, changed = draft{}, true
	}
	if delta := update.Delta; delta != nil {
		changed = changed || delta.Text != "" && d.text.Len() <= maxShown || delta.Reasoning != "" && d.reasoning.Len() <= maxShown
		if missed := d.request == 0 && delta.Index > 0; missed && delta.Text != "" {
			d.headless = true
			d.text.WriteString("…")
		} else if missed {
			d.reasoning.WriteString("…")
		}
		d.request = delta.Seq
		d.text.WriteString(delta.Text)
		d.reasoning.WriteString(delta.Reasoning)
	}
	return changed
}

// stream sends a chat as it happens. Each frame replaces the thread, or its draft, and none adds to it:
// so neither a retried attempt nor a reconnection can double any text.
func (c *Console) stream(w http.ResponseWriter, r *http.Request) error {
	id := r.PathValue("id")
	follower, err := c.Client.Follow(id)
	if err != nil {
		return err
	}
	defer follower.Close()
	follower.Midway = true
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(c.Closing, cancel)()
	s, err := c.conversation(ctx, id)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	_, _ = fmt.Fprint(w, "retry: 500\n\n")

	var d draft
	var due <-chan time.Time
	updates, grown := relay(ctx, follower), false
	for err = frame(ctx, w, "thread", thread(s, &d)); err == nil; {
		select {
		case update, open := <-updates:
			if !open {
				return nil
			}
			grown = grown || update.Event != nil && update.Event.Seq > s.last()
			if changed := d.follow(update); (changed || grown) && due == nil {
				due = time.After(frameEvery)
			} else if update == (client.Update{}) {
				err = frame(ctx, w, "idle", templ.NopComponent) // keeps proxies from closing the stream
			}
		case <-due:
			if due = nil; !grown {
				err = frame(ctx, w, "draft", drafting(s, &d))
			} else if s, err = c.conversation(ctx, id); err == nil {
				grown, err = false, frame(ctx, w, "thread", thread(s, &d))
			}
		}
	}
	return nil // the browser connects again
}

// relay passes a follower's updates on, until ctx ends or the log proves damaged.
func relay(ctx context.Context, follower *client.Follower) <-chan client.Update {
	updates := make(chan client.Update, 256)
	go func() {
		defer close(updates)
		for update, err := range follower.Updates(ctx) {
			if err != nil {
				return
			}
			select {
			case updates <- update:
			case <-ctx.Done():
				return
			}
		}
	}()
	return updates
}

var dataLines = strings.NewReplacer("\r", "", "\n", "\ndata: ")

func frame(ctx context.Context, w http.ResponseWriter, name string, content templ.Component) error {
	var html strings.Builder
	if err := content.Render(ctx, &html); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, dataLines.Replace(html.String()))
	return http.NewResponseController(w).Flush()
}
