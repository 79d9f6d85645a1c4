package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// disk is the Store of folders.
type disk struct{}

// MakeFolder makes none in place of a disk that is not mounted. Its archives would pass for lost, or for erased.
func (disk) MakeFolder(folder, used string) error {
	if used != "" {
		if err := checkMounted(used); err != nil {
			return err
		}
	}
	return makeDir(folder)
}

func (disk) Write(_ context.Context, file string, data []byte) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return explain(file, err)
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Sync(), f.Close(), syncDir(filepath.Dir(file)))
}

func (disk) Read(_ context.Context, file string, offset, size int) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, explain(file, err)
	}
	defer f.Close()
	data := make([]byte, size)
	n, err := f.ReadAt(data, int64(offset))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

func (disk) Remove(_ context.Context, file string) error {
	if err := explain(file, os.Remove(file)); err != nil && !errors.Is(err, ErrMissing) {
		return err
	}
	return syncDir(filepath.Dir(file))
}

// explain tells a file that is missing from one on a disk that this machine does not have.
func explain(file string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return cmp.Or(checkMounted(filepath.Dir(file)), ErrMissing)
}

func checkMounted(folder string) error {
	if _, err := os.Stat(folder); err != nil {
		return fmt.Errorf("the folder %s is not there: mount it, or create it empty if its archives are gone for good", folder)
	}
	return nil
}

// makeDir is os.MkdirAll for folders that must outlast a power cut.
func makeDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(filepath.Dir(dir))
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
