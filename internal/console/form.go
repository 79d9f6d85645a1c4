package console

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// maxForm allows for the largest message with every byte escaped.
const maxForm = 3*events.MaxValue + 1<<20

func parseForm(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	err := r.ParseForm()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return protocol.Errorf(protocol.CodeTooLarge, "the text is %v", events.ErrTooLarge)
	} else if err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "the request cannot be read: %v", err)
	}
	return nil
}

// typed returns a field as it was typed: a browser may send its newlines as CRLF.
func typed(r *http.Request, name string) string {
	return strings.ReplaceAll(r.FormValue(name), "\r\n", "\n")
}

// numeric returns a field that holds a seq or a count, or 0 if it is absent.
func numeric(r *http.Request, name string) (uint64, error) {
	text := r.FormValue(name)
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, protocol.Errorf(protocol.CodeInvalid, "%s must be a whole number, not %.40q", name, text)
	}
	return n, nil
}

// asTyped returns what typed gives for a field that was filled with a text and left alone. HTML keeps neither CR nor NUL.
var asTyped = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD").Replace
