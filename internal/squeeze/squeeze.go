// Package squeeze compresses the log's messages, each on its own, so that one can be read, lost or erased without the rest.
//
// Much of a commit is member names, which so short a text repeats too seldom to compress without a dictionary.
// The codec is S2: zstd would save a further quarter, for nine times the CPU.
package squeeze

import (
	_ "embed"
	"sync"

	"github.com/klauspost/compress/s2"
)

// MaxSize is the most that one message may hold.
const MaxSize = 256 << 10

// wording is what commits have in common. It is part of the stored format, and can never change.
//
//go:embed dictionary.txt
var wording []byte

var dictionary = sync.OnceValue(func() *s2.Dict { return s2.MakeDict(wording, nil) })

// Encode returns lines as they are stored. It needs 64 KiB of stack, so it is best called from few goroutines.
func Encode(lines []byte) []byte {
	if len(lines) == 0 {
		return nil
	}
	return dictionary().Encode(nil, lines) //nolint:staticcheck // its successor, MinLZ, has no dictionaries
}

// Decode undoes Encode. Of bytes that are no such message it returns nothing, which no reader takes for a commit.
func Decode(stored []byte) []byte {
	if size, err := s2.DecodedLen(stored); err != nil || size > MaxSize {
		return nil
	}
	lines, _ := dictionary().Decode(nil, stored)
	return lines
}
