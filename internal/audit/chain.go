package audit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/reel/reel/internal/jsonl"
	"github.com/reel/reel/internal/logfile"
	"github.com/reel/reel/pkg/heads"
	"github.com/reel/reel/pkg/rolling"
)

// maxProblems bounds the list of what is wrong with the heads.
const maxProblems = 20

// readChains reads a folder of heads, or one file. It must have each of its chains from the first batch on.
func (l *Ledger) readChains(path string) error {
	files, err := filesInOrder(path)
	if err != nil {
		return err
	}
	ends := map[string]*heads.Batch{}
	for _, file := range files {
		for line, err := range wholeLines(file) {
			if err != nil {
				return err
			}
			batch, err := heads.Open(line.Text, l.options.Keys)
			if err == nil { // its heads count even if it is out of place
				if err := l.add(batch); err != nil {
					return err
				}
				err = follows(ends[batch.Chain], batch)
				ends[batch.Chain] = batch
			}
			if err != nil && len(l.Problems) < maxProblems {
				l.Problems = append(l.Problems, fmt.Sprintf("%s:%d: %v", file, line.Number, err))
			}
		}
	}
	return nil
}

// follows says what is wrong if a batch does not come straight after last, which is nil at a chain's start.
func follows(last, batch *heads.Batch) error {
	last = cmp.Or(last, &heads.Batch{})
	switch {
	case batch.Number == last.Number+2:
		return fmt.Errorf("batch %d is missing", last.Number+1)
	case batch.Number > last.Number+2:
		return fmt.Errorf("batches %d to %d are missing", last.Number+1, batch.Number-1)
	case batch.Number <= last.Number:
		return fmt.Errorf("batch %d comes again, after batch %d", batch.Number, last.Number)
	case batch.Previous != last.Digest:
		return fmt.Errorf("batch %d was not signed after this batch %d", batch.Number, last.Number)
	}
	return nil
}

// filesInOrder goes by each file's first batch, since nobody has signed their names.
func filesInOrder(path string) (files []string, _ error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, &logfile.Error{Path: path, Err: errors.Unwrap(err)}
	}
	firsts := map[string]uint64{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != heads.Ext {
			continue
		}
		file := filepath.Join(path, entry.Name())
		files, firsts[file] = append(files, file), math.MaxUint64 // one that is empty may be about to get the next batch
		for line, unread := range wholeLines(file) {              // what is wrong with it is said when it is read
			if batch, err := heads.Parse(line.Text); unread == nil && err == nil {
				firsts[file] = batch.Number
				break
			}
		}
	}
	if len(files) == 0 {
		return nil, &logfile.Error{Path: path, Err: errors.New("it holds no " + heads.Ext + " files, as a signer writes")}
	}
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(firsts[a], firsts[b]) })
	return files, nil
}

// wholeLines passes over a torn line. If a batch was cut to look like one, the next batch shows it.
func wholeLines(path string) iter.Seq2[rolling.Line, error] {
	return func(yield func(rolling.Line, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(rolling.Line{}, &logfile.Error{Path: path, Err: errors.Unwrap(err)})
			return
		}
		defer file.Close()
		for line, err := range rolling.Lines(jsonl.Text(file)) {
			if line.Text = bytes.TrimSpace(line.Text); err != nil {
				err = &logfile.Error{Path: path, Err: err}
			}
			if !line.Torn && !yield(line, err) {
				return
			}
		}
	}
}
