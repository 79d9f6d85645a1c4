//go:build !linux

package child

import "os"

// tether does nothing: only Linux can tie a group to this process.
func tether(*os.Process) (release func()) { return func() {} }
