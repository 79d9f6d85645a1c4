package harness

import (
	"encoding/binary"

	"github.com/reel/reel/internal/squeeze"
)

// Messages returns the text of every message in one of JetStream's .blk files, purged ones included.
// The log is stored compressed, so a search of the file's own bytes can miss what it holds.
func Messages(block []byte) (text []byte) {
	// A record is its size, a sequence, a time, a subject, any headers, the message and a checksum.
	const subjectSizeAt, subjectAt, checksumSize, hasHeaders = 20, 22, 8, 1 << 31
	le := binary.LittleEndian
	for len(block) >= subjectAt {
		word := le.Uint32(block)
		size := int(word &^ hasHeaders)
		at := subjectAt + int(le.Uint16(block[subjectSizeAt:]))
		if size > len(block) || at+checksumSize > size { // it is still being written
			break
		}
		if word&hasHeaders != 0 {
			at += 4 + int(le.Uint32(block[at:]))
		}
		if end := size - checksumSize; at < end {
			text = append(text, squeeze.Decode(block[at:end])...)
		}
		block = block[size:]
	}
	return text
}
