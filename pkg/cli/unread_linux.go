package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// hasUnread reports whether a pipe or file has bytes to read now. It neither waits nor takes any.
func hasUnread(file *os.File) bool {
	size, err := unix.IoctlGetUint32(int(file.Fd()), unix.TIOCINQ)
	return err == nil && size > 0
}
