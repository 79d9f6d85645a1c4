package rolling

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
)

// maxLine allows for a line that sums up a whole file.
const maxLine = 4 * MaxSize

const bom = "\uFEFF"

// Line is a line that is not blank. Its Text is valid until the next is read.
type Line struct {
	Number int
	Offset int64
	Text   []byte
	// Torn marks a last line whose writer is still at it, or crashed. It was never acknowledged, so it will come again.
	Torn bool
}

// Lines yields a file's lines, and holds only one at a time. An error ends them.
func Lines(file io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		var line Line
		var next int64
		lines := bufio.NewScanner(file)
		lines.Buffer(make([]byte, 64<<10), maxLine)
		lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			advance, text, err := bufio.ScanLines(data, atEOF)
			if offset := next; advance > 0 {
				if next == 0 && bytes.HasPrefix(text, []byte(bom)) { // an editor has saved the file
					text, offset = text[len(bom):], int64(len(bom))
				}
				line = Line{line.Number + 1, offset, text, data[advance-1] != '\n' && !jsontext.Value(text).IsValid()}
				next += int64(advance)
			}
			return advance, text, err
		})
		for lines.Scan() {
			if len(bytes.TrimSpace(line.Text)) > 0 && !yield(line, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(Line{}, fmt.Errorf("line %d is longer than %d MiB", line.Number+1, maxLine>>20))
		} else if err != nil {
			yield(Line{}, err)
		}
	}
}

// WriteLine writes a line and its ending. The writer's Flush returns any error.
func WriteLine(out *bufio.Writer, text []byte) {
	_, _ = out.Write(text)
	_ = out.WriteByte('\n')
}

// mend makes a file end with a whole line, by dropping one that is torn or ending one that is not.
func mend(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	last := []byte{0}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return err
	}
	if _, err := file.ReadAt(last, size-1); err != nil || last[0] == '\n' {
		return err
	}
	for line, err := range Lines(io.NewSectionReader(file, 0, size)) {
		if err != nil {
			return err
		}
		if line.Torn {
			return os.Truncate(path, line.Offset)
		}
	}
	_, err = file.WriteString("\n")
	return err
}
