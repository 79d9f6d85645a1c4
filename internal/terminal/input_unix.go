//go:build unix

package terminal

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// mute turns a terminal's echo off. Ctrl-C still sends its signal.
func mute(fd int) error {
	mode, err := unix.IoctlGetTermios(fd, getMode)
	if err != nil {
		return err
	}
	mode.Lflag &^= unix.ECHO
	return unix.IoctlSetTermios(fd, setMode, mode)
}

// dropInput drops some of what waits in a raw terminal, or comes in that time, and reports whether there was any.
func dropInput(fd int, within time.Duration) (bool, error) {
	var ready unix.FdSet
	ready.Set(fd)
	n, err := unix.Select(fd+1, &ready, nil, nil, new(unix.NsecToTimeval(int64(within))))
	if errors.Is(err, unix.EINTR) {
		return dropInput(fd, within)
	}
	if err == nil && n > 0 {
		n, err = unix.Read(fd, make([]byte, 4096))
	}
	return n > 0, err
}
