//go:build unix

package child

import (
	"os"
	"syscall"
)

// Signalling fails only if the group is already gone.

func terminateGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }
func killGroup(leader *os.Process)      { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
