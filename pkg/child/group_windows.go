package child

import (
	"os"
	"syscall"
)

// attributes keeps the console's Ctrl-C from the child. Windows cannot signal such a group to end.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func terminateGroup(leader *os.Process) { killGroup(leader) }
func killGroup(leader *os.Process)      { _ = leader.Kill() }
