package sessionlog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/reel/reel/pkg/events"
)

// An archive is a session's export, compressed with zstd. A frame that decompressors skip comes first,
// and says which commits the lines were. With that, followers get them back in the order of the whole log.
const (
	skippableMagic  = 0x184D2A50
	skippableHeader = 8
)

// packed is a commit's entry in that frame.
type packed struct {
	Stream uint64        `json:"stream"`
	Size   int           `json:"size"`
	Status events.Status `json:"status"`
}

// Neither can fail, with these options.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(2))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

// Pack is a whole session, ready to be archived.
type Pack struct {
	Records []events.Record
	// Data is the file's content. Stub describes it, but for the file's name.
	Data []byte
	Stub Stub
	// Earlier is the archive that holds the session's beginning now, if any.
	Earlier Holding
}

// Pack reads and verifies a session through its last commit.
func (l *Log) Pack(ctx context.Context, last Commit) (*Pack, error) {
	pack := &Pack{}
	commits, err := l.walk(ctx, last, 0)
	if err == nil && len(commits) > 0 && commits[0].Archived() {
		var earlier []Commit
		stub := commits[0].Stub
		pack.Earlier, pack.Stub = stub.Archive.Holding, Stub{Purged: stub.Purged, Borrowed: slices.Clone(stub.Borrowed)}
		earlier, err = l.unpack(ctx, commits[0])
		commits = append(earlier, commits[1:]...)
	}
	if err != nil {
		return nil, err
	}
	var at Position
	var lines []byte
	var index []packed
	for _, commit := range commits {
		records, err := l.Records(ctx, commit, &at)
		if err != nil {
			return nil, err
		}
		start := len(lines)
		for i := range records {
			lines = append(append(lines, records[i].Line...), '\n')
		}
		pack.Records, index = append(pack.Records, records...), append(index, packed{commit.Stream, len(lines) - start, commit.Status})
	}
	if at.Seq == 0 || at.Stream != last.Stream && !last.Archived() {
		return nil, lostCommit(last.SessionID, &at)
	}
	if pack.Data, err = compress(index, lines); err != nil {
		return nil, err
	}
	chunks, err := l.chunks.Info(ctx)
	if err != nil {
		return nil, err
	}
	pack.Stub.First, pack.Stub.Archive = index[0].Stream, Archive{
		Size: len(pack.Data), SHA256: digest(pack.Data), Head: at.Head, Time: pack.Records[at.Seq-1].Time, Chunks: chunks.State.LastSeq,
	}
	pack.Stub.noteEmitters(pack.Records)
	return pack, nil
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func compress(index []packed, lines []byte) ([]byte, error) {
	text, err := json.Marshal(index)
	frame := packer().EncodeAll(text, nil)
	data := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, skippableMagic), uint32(len(frame)))
	return packer().EncodeAll(lines, append(data, frame...)), err
}

// CheckArchive reads a new archive back, as a reader will once the stream has no copy, and verifies every event.
func (l *Log) CheckArchive(ctx context.Context, id string, archive Archive) error {
	data, err := readDirectly(ctx, archive)
	if err != nil {
		return err
	}
	commits, err := split(id, data)
	if err != nil {
		return err
	}
	var at Position
	if _, err = l.recordsOf(ctx, commits, &at); err == nil && at.Head != archive.Head {
		err = errChanged
	}
	return err
}

// split returns an archive's commits, unverified.
func split(id string, data []byte) (commits []Commit, _ error) {
	if len(data) < skippableHeader || int(binary.LittleEndian.Uint32(data[4:])) > len(data)-skippableHeader {
		return nil, errChanged
	}
	var index []packed
	text, err := unpacker().DecodeAll(data[skippableHeader:][:binary.LittleEndian.Uint32(data[4:])], nil)
	lines, linesErr := unpacker().DecodeAll(data, nil)
	if errors.Join(err, linesErr, json.Unmarshal(text, &index)) != nil {
		return nil, errChanged
	}
	const hashEnd, hashSize = len("\"}\n"), 2 * sha256.Size
	var before Position
	for _, entry := range index {
		if entry.Size < hashSize+hashEnd || entry.Size > len(lines) {
			return nil, errChanged
		}
		body := lines[:entry.Size:entry.Size]
		lines = lines[entry.Size:]
		commits = append(commits, Commit{
			SessionID: id, Stream: entry.Stream, Previous: before.Stream, Status: entry.Status, body: body, before: new(before),
		})
		hash := body[len(body)-hashEnd-hashSize:][:hashSize]
		before = Position{Seq: before.Seq + uint64(bytes.Count(body, []byte("\n"))), Hash: string(hash), Stream: entry.Stream}
	}
	return commits, nil
}
