package sessionlog

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// FolderStream notes the folders that hold archives. The first archive creates it.
const FolderStream = "REEL_FOLDERS"

const folderPrefix = "reel.folder."

func placeSubject(place string) string { return folderPrefix + digest([]byte(place)) + "." }

func folderSubject(place, folder string) string { return placeSubject(place) + digest([]byte(folder)) }

// UsedFolder returns a folder if it has held archives, or else the latest of its place that has, or else "".
func (l *Log) UsedFolder(ctx context.Context, place, folder string) (string, error) {
	stream, err := l.ensure(ctx, FolderStream, folderPrefix+"*.*")
	if err != nil {
		return "", err
	}
	for _, subject := range []string{folderSubject(place, folder), placeSubject(place) + "*"} {
		note, err := stream.GetLastMsgForSubject(ctx, subject)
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
	_, err := l.js.Publish(ctx, folderSubject(place, folder), []byte(folder))
	return err
}
