package config

import (
	"errors"
	"fmt"
	"strconv"
)

// Error is a fault in the configuration. Every error of this package is one, or joins several.
type Error struct {
	// File and Line are empty where they do not apply.
	File string
	Line int
	// Key is the path of the value at fault, such as "plugins.gpt.model".
	Key     string
	Problem string
}

func (e *Error) Error() string {
	text := e.Problem
	for _, prefix := range []string{e.Key, position{e.File, e.Line}.String()} {
		if prefix != "" {
			text = prefix + ": " + text
		}
	}
	return text
}

// position is a place in a file.
type position struct {
	file string
	line int
}

func (p position) String() string {
	if p.file == "" || p.line == 0 {
		return p.file
	}
	return p.file + ":" + strconv.Itoa(p.line)
}

func (p position) errorf(key, format string, args ...any) *Error {
	return &Error{File: p.file, Line: p.line, Key: key, Problem: fmt.Sprintf(format, args...)}
}

// maxFaults is how many faults are worth reading in one go.
const maxFaults = 20

// faults collects errors, so that one run reports them all.
type faults []error

func (f *faults) add(at position, key, format string, args ...any) {
	*f = append(*f, at.errorf(key, format, args...))
}

// full says that further faults would not be shown, so that looking for them can stop.
func (f *faults) full() bool { return len(*f) > maxFaults }

func (f *faults) err() error {
	if f.full() {
		return errors.Join(append((*f)[:maxFaults:maxFaults], &Error{Problem: "and more"})...)
	}
	return errors.Join(*f...)
}
