package sessionlog

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/archive"
	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Kernels read archives for the processes that cannot, so that no other needs the folder or the bucket's keys.
const (
	archiveSubject = "reel.archive.read"
	archivePage    = 4 << 20
	archiveTimeout = 25 * time.Second
)

var errChanged = errors.New("the file is not as it was written")

// pageRequest names an archive by its stub's stream sequence, so it can lead to no other file.
type pageRequest struct {
	Stub   uint64 `json:"stub"`
	Offset int    `json:"offset"`
}

type pageReply struct {
	protocol.Verdict
	Data []byte `json:"data"`
}

// unpack returns the commits that a stub stands for. An archive that is missing or changed is damage, and one that cannot be reached is not.
func (l *Log) unpack(ctx context.Context, stub Commit) (commits []Commit, _ error) {
	id, file := stub.SessionID, stub.Stub.Archive.File
	data, err := readDirectly(ctx, stub.Stub.Archive)
	if err != nil {
		if fetched, refusal := l.readThroughKernel(ctx, stub); !errors.Is(refusal, bus.ErrNobody) {
			data, err = fetched, refusal
		}
	}
	if err == nil {
		commits, err = split(id, data)
	}
	switch {
	case err == nil:
		return commits, nil
	case !errors.Is(err, archive.ErrMissing) && !errors.Is(err, errChanged):
		return nil, fmt.Errorf("cannot read session %s from its archive %s: %w", id, file, err)
	}
	if commits, err := l.moved(ctx, id, 0, stub.Stream); err != nil || commits != nil {
		return commits, err
	}
	return nil, &events.CorruptError{SessionID: id, Seq: 1, Reason: fmt.Sprintf("it is archived as %s, but %v", file, err)}
}

func readDirectly(ctx context.Context, a Archive) ([]byte, error) {
	data, err := archive.Of(a.File).Read(ctx, a.File, 0, a.Size+1)
	if errors.Is(err, archive.ErrMissing) {
		return nil, archive.ErrMissing
	}
	if err == nil && digest(data) != a.SHA256 {
		err = errChanged
	}
	return data, err
}

func (l *Log) readThroughKernel(ctx context.Context, stub Commit) (data []byte, _ error) {
	for more := true; more && len(data) <= stub.Stub.Archive.Size; {
		var page pageReply
		switch err := l.bus.Request(ctx, archiveSubject, &pageRequest{stub.Stream, len(data)}, &page, archiveTimeout); {
		case err != nil:
			return nil, err
		case page.Error != nil && page.Error.Code == protocol.CodeNotFound:
			return nil, archive.ErrMissing
		case page.Error != nil:
			return nil, fmt.Errorf("the kernel says: %s", page.Error.Message)
		}
		data, more = append(data, page.Data...), len(page.Data) == archivePage
	}
	if digest(data) != stub.Stub.Archive.SHA256 {
		return nil, errChanged
	}
	return data, nil
}

// ServeArchives reads archives for other processes, each page in a task that it hands to spawn.
func (l *Log) ServeArchives(ctx context.Context, spawn func(func()) bool) (*nats.Subscription, error) {
	return l.bus.Conn.QueueSubscribe(archiveSubject, "kernels", func(msg *nats.Msg) {
		answer := func() {
			data, err := l.readPage(ctx, msg.Data)
			_ = l.bus.Publish(msg.Reply, &pageReply{protocol.Refuse(err), data})
		}
		if !spawn(answer) {
			_ = l.bus.Publish(msg.Reply, protocol.Refuse(errors.New("it is stopping")))
		}
	})
}

func (l *Log) readPage(ctx context.Context, body []byte) (data []byte, _ error) {
	var request pageRequest
	if json.Unmarshal(body, &request) != nil || request.Offset < 0 {
		return nil, protocol.Errorf(protocol.CodeInvalid, "the request is malformed")
	}
	stub, err := l.At(ctx, request.Stub)
	if err != nil {
		return nil, err
	}
	if err = archive.ErrMissing; stub.Archived() {
		a := stub.Stub.Archive
		data, err = archive.Of(a.File).Read(ctx, a.File, request.Offset, min(archivePage, a.Size+1))
	}
	if errors.Is(err, archive.ErrMissing) {
		return nil, protocol.Errorf(protocol.CodeNotFound, "%v", err)
	}
	return data, err
}
