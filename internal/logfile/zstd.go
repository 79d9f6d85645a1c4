package logfile

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// A zstd file begins with a frame of data or, as an archive does, with one of the 16 kinds of frame that are skipped.
const zstdFrame, zstdSkippable = 0xFD2FB528, 0x184D2A50

// Plain returns a file's bytes, decompressed if it is an archive or anything else that zstd wrote.
// It goes by the content, since a pipe has no name.
func Plain(file io.Reader) io.Reader {
	buffered := bufio.NewReader(file)
	var magic [4]byte
	start, _ := buffered.Peek(len(magic)) // an error comes again
	copy(magic[:], start)
	if n := binary.LittleEndian.Uint32(magic[:]); n != zstdFrame && n&^0xF != zstdSkippable {
		return buffered
	}
	// This option is valid, and leaves the decoder no goroutine to close.
	decoder, _ := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
	return decompressed{decoder}
}

// decompressed says where its errors come from.
type decompressed struct{ io.Reader }

func (d decompressed) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a Reader never wraps it
		err = fmt.Errorf("it cannot be decompressed: %w", err)
	}
	return n, err
}
