// Package rolling keeps an observer's JSON Lines in a folder of files that roll daily.
//
// A file has one writer, and holds an unbroken stretch of what that writer was given: a process
// starts a new one if it is new, if another has written since, and on each new day, in UTC.
// The files are NAME-DATE-NUMBER.EXT, and the numbers of one name count up across days.
package rolling

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/reel/reel/pkg/plugin"
)

// MaxSize is the size at which a file takes no more batches, which bounds the cost of rewriting one.
const MaxSize = 64 << 20

// Folder is one process's hold on a folder. Its other methods are for use inside Locked.
type Folder struct {
	// Dir is the folder's absolute path.
	Dir string

	name, ext string
	pattern   *regexp.Regexp
	now       func() time.Time
	busy      chan struct{}
	// current is the file that this process wrote last, or "" if that failed. day is its date.
	current, day string
}

// New returns the folder that an instance's "dir" setting names, for files that end in ext. It touches no file.
func New(env plugin.Env, dir, ext string) (*Folder, error) {
	if dir == "" {
		return nil, &plugin.SettingError{Key: "dir", Problem: "must name a folder"}
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(env.Dir, dir)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, &plugin.SettingError{Key: "dir", Problem: dir + " is a file, not a folder"}
	}
	pattern := regexp.MustCompile(`^` + regexp.QuoteMeta(env.Name) + `-\d{4}-\d\d-\d\d-(\d+)` + regexp.QuoteMeta(ext) + `$`)
	return &Folder{Dir: dir, name: env.Name, ext: ext, pattern: pattern, now: env.Now, busy: make(chan struct{}, 1)}, nil
}

// Locked runs work while nobody else, in any process, writes in the folder. It creates the folder if need be.
func (f *Folder) Locked(ctx context.Context, work func() error) error {
	select {
	case f.busy <- struct{}{}:
		defer func() { <-f.busy }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(f.Dir, ".lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s: %w", f.Dir, err)
	}
	defer lock.Close()
	return work()
}

// marker is the file that names the newest file. It saves listing the folder for each batch.
func (f *Folder) marker() string { return filepath.Join(f.Dir, "."+f.name+".newest") }

func (f *Folder) newest() string {
	name, _ := os.ReadFile(f.marker()) // without it, a new file is started
	return string(name)
}

// Current returns the file that this process wrote last, or "" if it has none or another process has written since.
func (f *Folder) Current() string {
	if f.current == "" || filepath.Base(f.current) != f.newest() {
		return ""
	}
	return f.current
}

// Files returns the paths of the instance's files, oldest first.
func (f *Folder) Files() (paths []string, err error) {
	entries, err := os.ReadDir(f.Dir)
	numbers := map[string]int{}
	for _, entry := range entries {
		if n := f.number(entry.Name()); n > 0 {
			path := filepath.Join(f.Dir, entry.Name())
			paths, numbers[path] = append(paths, path), n
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) })
	return paths, err
}

// number returns the number in the name of one of the instance's files, and 0 for any other name.
func (f *Folder) number(name string) (n int) {
	if match := f.pattern.FindStringSubmatch(name); match != nil {
		n, _ = strconv.Atoi(match[1])
	}
	return n
}

// Append returns once the lines are on disk. If it starts a new file, that begins
// with the header, and closed is the file before it, which nobody will append to again.
func (f *Folder) Append(header []byte, lines ...[]byte) (closed string, err error) {
	path, today := f.Current(), f.now().UTC().Format(time.DateOnly)
	f.current = "" // what follows a failed write would follow a torn line
	if info, absent := os.Stat(path); absent != nil || f.day != today || info.Size() >= MaxSize {
		if path, closed, err = f.start(today, header); err != nil {
			return "", err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return "", err
	}
	err = fill(file, func(out *bufio.Writer) error {
		for _, line := range lines {
			WriteLine(out, line)
		}
		return nil
	})
	if err == nil {
		f.current, f.day = path, today
	}
	return closed, err
}

// start makes the next file, after mending the one before.
func (f *Folder) start(day string, header []byte) (path, closed string, err error) {
	files, err := f.Files()
	if err != nil {
		return "", "", err
	}
	number := f.number(f.newest()) // older files may have been moved away
	if len(files) > 0 {
		closed = files[len(files)-1]
		number = max(number, f.number(filepath.Base(closed)))
		_ = mend(closed) // for other tools' sake: reel's readers pass over a torn line
		if holdsOnly(closed, header) {
			_ = os.Remove(closed) // on a full disk, each attempt would leave one
			closed = ""
		}
	}
	name := fmt.Sprintf("%s-%s-%06d%s", f.name, day, number+1, f.ext)
	if err := os.WriteFile(f.marker(), []byte(name), 0o600); err != nil {
		return "", "", err
	}
	path = filepath.Join(f.Dir, name)
	return path, closed, f.Replace(path, func(out *bufio.Writer) error {
		if header != nil {
			WriteLine(out, header)
		}
		return nil
	})
}

// holdsOnly reports whether a file has nothing but that header. Its size cannot tell, since it may have a shorter one.
func holdsOnly(path string, header []byte) bool {
	if info, err := os.Stat(path); err != nil || info.Size() > int64(len(header)+1) {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && bytes.HasPrefix(header, bytes.TrimSpace(text))
}

// Replace gives a file of the folder new contents. After a crash it has the old ones or the new.
func (f *Folder) Replace(path string, write func(*bufio.Writer) error) error {
	draft, err := os.OpenFile(f.draft(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if old, err := os.Stat(path); err == nil {
		_ = draft.Chmod(old.Mode()) // where there are modes
	}
	if err := fill(draft, write); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return f.Settle()
}

func (f *Folder) draft() string { return filepath.Join(f.Dir, ".draft") }

// Settle finishes with a Replace that a crash cut short: it removes the draft, and makes the files' names outlast a power cut.
func (f *Folder) Settle() error {
	if err := os.RemoveAll(f.draft()); err != nil {
		return err
	}
	dir, err := os.Open(f.Dir)
	if err != nil {
		return err
	}
	_ = dir.Sync() // some file systems have no such thing
	return dir.Close()
}

// fill writes to a file, and syncs and closes it.
func fill(file *os.File, write func(*bufio.Writer) error) error {
	out := bufio.NewWriterSize(file, 64<<10)
	return errors.Join(write(out), out.Flush(), file.Sync(), file.Close())
}
