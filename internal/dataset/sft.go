package dataset

import (
	"bytes"
	"io"
	"slices"
	"strconv"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/provider"
	"github.com/reel/reel/pkg/provider/chat"
)

// example is a conversation to train on. It ends with a message that is taught.
type example struct {
	epoch   string
	context events.Context
	last    events.Message
	// taught holds the places of the messages whose weight is 1.
	taught map[int]bool
}

// WriteExamples writes a session in OpenAI's fine-tuning form, and counts the lines. Each taught message
// follows exactly what its model saw, so a line ends where the context is rewritten or a reply is corrected.
func WriteExamples(w io.Writer, records []events.Record) (int, error) {
	turns, err := turnsOf(records)
	examples := examplesOf(turns)
	for i := 0; i < len(examples) && err == nil; i++ {
		_, err = w.Write(examples[i].encode())
	}
	return len(examples), err
}

func examplesOf(turns []*turn) (examples []*example) {
	var open *example
	for _, t := range turns {
		label, correction := t.verdict()
		for _, x := range t.exchanges {
			reply, corrected := x.reply, label == Corrected && x == t.reply()
			if corrected {
				reply = events.Message{Role: events.RoleAssistant, Content: correction}
			}
			if !label.Exemplary() || len(x.refused) > 0 || x.draft && !corrected || reply.Content == "" && len(reply.Calls) == 0 {
				continue
			}
			if open == nil || open.epoch != x.epoch {
				open = &example{epoch: x.epoch, taught: map[int]bool{}}
				examples = append(examples, open)
			}
			open.context, open.last, open.taught[len(x.context.Messages)] = x.context, reply, true
			if corrected { // what the user said next answers the original
				open = nil
			}
		}
	}
	return examples
}

// encode returns the example's line, with the messages as a Chat Completions request has them.
func (e *example) encode() []byte {
	var codec chat.Codec
	var head provider.Writer
	codec.Open(&head, e.context.System, e.context.Tools)
	line := append([]byte("{"), bytes.TrimPrefix(head.Bytes(), []byte(","))...)
	for i, m := range append(slices.Clip(e.context.Messages), e.last) {
		var list provider.Writer
		list.Raw("[")
		codec.Message(&list, &m)
		if !bytes.HasSuffix(line, []byte("[")) {
			line = append(line, ',')
		}
		if line = append(line, list.Bytes()[len("["):]...); m.Role == events.RoleAssistant {
			weight := 0
			if e.taught[i] {
				weight = 1
			}
			line = append(line[:len(line)-len("}")], `,"weight":`+strconv.Itoa(weight)+"}"...)
		}
	}
	return append(line, codec.Tail()+"\n"...)
}
