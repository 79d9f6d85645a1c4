//go:build aix || linux || solaris

package terminal

import "golang.org/x/sys/unix"

const getMode, setMode = unix.TCGETS, unix.TCSETS

// noKey, as a control character, turns its function off.
const noKey = 0
