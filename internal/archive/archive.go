// Package archive keeps files in a folder or in an S3-compatible bucket. A file or a folder
// is named by its absolute path, or as s3://BUCKET/KEY.
package archive

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// ErrMissing means that a file is not there, although its folder or bucket is.
var ErrMissing = errors.New("the file is missing")

// Store is one kind of place.
type Store interface {
	// MakeFolder creates a folder if need be. It refuses if another, which has held archives, is not there.
	MakeFolder(folder, used string) error
	// Write returns once a new file is durable.
	Write(ctx context.Context, file string, data []byte) error
	// Read returns up to size bytes from an offset.
	Read(ctx context.Context, file string, offset, size int) ([]byte, error)
	// Remove returns once the file is gone for good. It need not exist.
	Remove(ctx context.Context, file string) error
}

// Of returns the store that a file is in.
func Of(file string) Store {
	if strings.HasPrefix(file, s3Scheme) {
		return s3{}
	}
	return disk{}
}

const s3Folder = `^s3://[a-z0-9][a-z0-9.-]+(/[\w=-][\w.=-]*)*$`

// Folder checks a place that a user has named, and returns the name that any process knows it by.
func Folder(place string) (string, error) {
	// Taken as folders, these two slips would put archives where nobody looks, or backs up.
	if place == "~" || strings.HasPrefix(place, "~/") {
		return "", fmt.Errorf("no shell has expanded the ~ of %.200q: write the folder in full", place)
	}
	if !strings.Contains(place, "://") && !strings.HasPrefix(strings.ToLower(place), "s3:") {
		return filepath.Abs(place)
	}
	bucket := strings.TrimRight(place, "/")
	if !regexp.MustCompile(s3Folder).MatchString(bucket) {
		return "", fmt.Errorf("%.200q is neither a folder nor s3://BUCKET/PREFIX, whose prefix may have letters, digits and any of / . _ - =", place)
	}
	return bucket, nil
}

// Probe makes a folder, and proves that files can be written to it and removed. used is as for MakeFolder, or "".
func Probe(ctx context.Context, folder, used string) error {
	if err := Of(folder).MakeFolder(folder, used); err != nil {
		return err
	}
	file := folder + "/probe-" + rand.Text()
	if err := Of(file).Write(ctx, file, nil); err != nil {
		return err
	}
	return Of(file).Remove(ctx, file)
}
