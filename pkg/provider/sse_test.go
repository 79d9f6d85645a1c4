package provider

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readEvents(r io.Reader, limit int) ([]string, error) {
	var all []string
	for stream := newEventReader(r, limit); ; {
		e, err := stream.next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		all = append(all, e.name+"="+string(e.data))
	}
}

var streams = map[string][]string{
	"data: a\n\ndata:b\n\n":                       {"=a", "=b"},
	"\uFEFFdata: a\r\n\r\ndata: b\r\rdata: c\n\n": {"=a", "=b", "=c"},
	": keep-alive\n\nid: 1\nretry: 5\n\n":         nil,
	"event: x\ndata: a\ndata\ndata:  b\n\n":       {"x=a\n\n b"},
	"event: x\n\ndata: a\n\n":                     {"=a"},
	"data: a\n\ndata: no blank line":              {"=a", "=no blank line"},
}

func TestEvents(t *testing.T) {
	for stream, want := range streams {
		if got, err := readEvents(iotest.OneByteReader(strings.NewReader(stream)), 100); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", stream, got, err)
		}
	}
}

func TestEventsAreBounded(t *testing.T) {
	for _, stream := range []string{"data: " + strings.Repeat("x", 200), strings.Repeat("data: x\n", 200)} {
		if _, err := readEvents(strings.NewReader(stream), 100); !errors.Is(err, errTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}

// FuzzEvents checks that neither the reads nor the line endings change what a stream says.
func FuzzEvents(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	lineEnding := regexp.MustCompile("\r\n|\r")
	f.Fuzz(func(t *testing.T, stream string) {
		want, err := readEvents(strings.NewReader(lineEnding.ReplaceAllString(stream, "\n")), maxWire)
		if err != nil {
			t.Fatal(err)
		}
		for _, split := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			if got, err := readEvents(split(strings.NewReader(stream)), maxWire); err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %q, %v, want %q", got, err, want)
			}
		}
	})
}
