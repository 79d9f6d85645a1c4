package sessionlog

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// folderStream notes the folders that hold archives. The first archive creates it.
const folderStream, folderSubject = "REEL_FOLDERS", "reel.folder."

// UsedFolder returns a folder if it has held archives, or else the latest of its place that has, or else "".
func (l *Log) UsedFolder(ctx context.Context, place, folder string) (string, error) {
	stream, err := l.ensure(ctx, folderStream, folderSubject+"*.*")
	if err != nil {
		return "", err
	}
	for _, which := range []string{digest([]byte(folder)), "*"} {
		note, err := stream.GetLastMsgForSubject(ctx, folderSubject+digest([]byte(place))+"."+which)
		if err == nil {
			return string(note.Data), nil
		} else if !errors.Is(err, jetstream.ErrMsgNotFound) {
			return "", err
		}
	}
	return "", nil
}

// NoteFolder records that a folder is about to hold archives.
func (l *Log) NoteFolder(ctx context.Context, place, folder string) error {
	_, err := l.js.Publish(ctx, folderSubject+digest([]byte(place))+"."+digest([]byte(folder)), []byte(folder))
	return err
}
