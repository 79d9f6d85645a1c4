package scripted

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"hash"
	"io"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// Nothing is sent anywhere, so the "request" is the context itself, as JSON.
const tail = "]}"

// progress is how much of a conversation's request has been hashed.
type progress struct {
	hash     hash.Cloner
	messages int
}

func render(_ events.Sent, context events.Context) ([]byte, error) {
	var body bytes.Buffer
	err := encode(&body, &context, 0)
	return append(body.Bytes(), tail...), err
}

func requestHash(call plugin.ModelCall) (string, error) {
	done, _ := call.Memo.Value.(*progress)
	if done == nil || done.messages == 0 || done.messages > len(call.Messages) {
		done = &progress{hash: sha256.New().(hash.Cloner)}
	}
	call.Memo.Value = nil
	if err := encode(done.hash, &call.Context, done.messages); err != nil {
		return "", err
	}
	done.messages, call.Memo.Value = len(call.Messages), done
	whole, err := done.hash.Clone()
	if err != nil {
		return "", err
	}
	whole.Write([]byte(tail))
	return hex.EncodeToString(whole.Sum(nil)), nil
}

// encode writes the request from the message at index from up to the tail.
func encode(w io.Writer, context *events.Context, from int) error {
	var out []byte
	if from == 0 {
		head, err := json.Marshal(struct {
			Model string `json:"model"`
			events.Context
		}{name, events.Context{System: context.System, Tools: context.Tools}})
		if err != nil {
			return err
		}
		out = append(head[:len(head)-len("}")], `,"messages":[`...)
	}
	for i := from; i < len(context.Messages); i++ {
		message, err := json.Marshal(&context.Messages[i])
		if err != nil {
			return err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, message...)
	}
	_, err := w.Write(out)
	return err
}
