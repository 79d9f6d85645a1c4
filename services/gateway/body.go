package gateway

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"io"
	"net/http"

	"github.com/reel/reel/internal/jsontype"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func respond(w http.ResponseWriter, status int, body any) error {
	data, err := json.Marshal(body, json.Deterministic(true))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // a client that has gone needs no answer
	return nil
}

// maxBody allows for the largest message with every byte escaped.
const maxBody = 6*events.MaxValue + 1<<20

// decode reads a JSON body. An empty one leaves body as it is.
func (r *request) decode[T any](body *T) error {
	tooLarge := protocol.Errorf(protocol.CodeTooLarge, "the message is %v", events.ErrTooLarge)
	if r.ContentLength > maxBody {
		return tooLarge
	}
	data, err := io.ReadAll(http.MaxBytesReader(r.w, r.Body, maxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	}
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), body, json.RejectUnknownMembers(true))
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		return protocol.Errorf(protocol.CodeInvalid, "the body has an unknown member %.100q", semantic.JSONPointer.LastToken())
	} else if ok && semantic.JSONPointer != "" {
		return protocol.Errorf(protocol.CodeInvalid, "the body's %.100q has the wrong type: it must be %s", semantic.JSONPointer[1:], jsontype.Describe(semantic.GoType))
	} else if ok {
		return protocol.Errorf(protocol.CodeInvalid, "the body must be a JSON object")
	}
	if err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "the body is not valid JSON: %v", err)
	}
	return nil
}
