//go:build unix

package terminal

import (
	"bytes"
	"errors"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

// mute has a terminal pass keys on as they are, unseen. Only Ctrl-C still sends its signal:
// Ctrl-Z or Ctrl-\ would leave the shell with a terminal in this mode.
func mute(fd int) error {
	mode, err := unix.IoctlGetTermios(fd, getMode)
	if err != nil {
		return err
	}
	mode.Lflag &^= unix.ECHO | unix.ICANON | unix.IEXTEN
	mode.Lflag |= unix.NOFLSH // or Ctrl-C could drop the end of a paste
	mode.Iflag &^= unix.ICRNL
	mode.Cc[unix.VMIN], mode.Cc[unix.VTIME] = 1, 0
	mode.Cc[unix.VSUSP], mode.Cc[unix.VQUIT] = noKey, noKey
	return unix.IoctlSetTermios(fd, setMode, mode)
}

// collect moves what is typed to a buffer until it is stopped. A terminal holds only 4 KiB, and Ctrl-C would wait behind the rest.
func collect(fd int, into *bytes.Buffer) (stop func()) {
	const patience = 25 * time.Millisecond // a read that blocked could not be stopped
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			default:
			}
			keys, err := takeInput(fd, patience)
			if into.Write(keys); err != nil { // the next read meets the error too
				<-stopped
				return
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

// dropInput drops some of what waits in a raw terminal, or comes in that time, and reports whether there was any.
func dropInput(fd int, within time.Duration) (bool, error) {
	keys, err := takeInput(fd, within)
	return len(keys) > 0, err
}

// takeInput returns some of what waits in a terminal, or comes in that time.
func takeInput(fd int, within time.Duration) ([]byte, error) {
	var ready unix.FdSet
	ready.Set(fd)
	n, err := unix.Select(fd+1, &ready, nil, nil, new(unix.NsecToTimeval(int64(within))))
	if errors.Is(err, unix.EINTR) {
		return takeInput(fd, within)
	}
	if err != nil || n == 0 {
		return nil, err
	}
	keys := make([]byte, 4096)
	if n, err = unix.Read(fd, keys); n == 0 {
		err = io.EOF
	}
	return keys[:max(n, 0)], err
}
