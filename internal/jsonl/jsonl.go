// Package jsonl reads JSON Lines as people save them: with a BOM, CRLF or blank lines.
package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reel/reel/pkg/events"
)

// MaxLine allows for the largest value with every byte escaped.
const MaxLine = 8 * events.MaxValue

// Text returns a file's bytes as UTF-8 with no BOM.
func Text(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// Line is a line that is not blank. Its Text is valid until the next is read.
type Line struct {
	Number int
	Text   []byte
}

// Lines yields a file's lines, and holds only one at a time. An error ends them.
func Lines(file io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		lines := bufio.NewScanner(Text(file))
		lines.Buffer(make([]byte, 1<<16), MaxLine)
		number := 1
		for ; lines.Scan(); number++ {
			if text := bytes.TrimSpace(lines.Bytes()); len(text) > 0 && !yield(Line{number, text}, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(Line{Number: number}, fmt.Errorf("line %d is longer than %d MiB", number, MaxLine>>20))
		} else if err != nil {
			yield(Line{Number: number}, err)
		}
	}
}

// Peek returns a file's first line, or nil if it has none, and a reader that starts the file again.
func Peek(file io.Reader) (first []byte, whole io.Reader, err error) {
	var read bytes.Buffer
	whole = io.MultiReader(&read, file)
	for line, err := range Lines(io.TeeReader(file, &read)) {
		return line.Text, whole, err
	}
	return nil, whole, nil
}

// CheckStart names the format of a file whose first line shows that it is not JSON Lines.
func CheckStart(first []byte) error {
	const wanted = "and not JSON Lines, with one object on each line"
	switch {
	case bytes.HasPrefix(first, []byte("\x1f\x8b")):
		return errors.New("it is compressed with gzip: unpack it with gunzip")
	case bytes.HasPrefix(first, []byte("[")) && !jsontext.Value(first).IsValid():
		return fmt.Errorf("it is a JSON array, %s: jq -c '.[]' converts it", wanted)
	case string(first) == "{":
		return fmt.Errorf("it is indented JSON, %s: jq -c . converts it", wanted)
	}
	return nil
}
