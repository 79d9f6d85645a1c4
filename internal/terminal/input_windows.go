package terminal

import (
	"bytes"
	"time"

	"golang.org/x/sys/windows"
)

// mute has nothing to do: a console echoes only while it is read.
func mute(int) error { return nil }

// collect has nothing to do: a console's queue grows as needed.
func collect(int, *bytes.Buffer) (stop func()) { return func() {} }

// dropInput drops all that waits. It reports none, since a console counts the release of a key as input too.
func dropInput(fd int, _ time.Duration) (bool, error) {
	return false, windows.FlushConsoleInputBuffer(windows.Handle(fd))
}
