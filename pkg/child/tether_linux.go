package child

import (
	"os"
	"syscall"
)

// tether has the kernel kill a leader's whole group if this process dies, however it does, before release is called.
//
// When one end of a pipe closes, Linux signals the owner of the other. Only this process holds
// the two ends, and either may close first, so both name the group as their owner and SIGKILL as their signal.
// Where that cannot be set up, Pdeathsig still ends the leader.
func tether(leader *os.Process) (release func()) {
	var ends [2]int
	if syscall.Pipe2(ends[:], syscall.O_CLOEXEC) != nil {
		return func() {}
	}
	set := func(command, value int) {
		for _, end := range ends {
			_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, uintptr(end), uintptr(command), uintptr(value))
		}
	}
	set(syscall.F_SETOWN, -leader.Pid)
	set(syscall.F_SETSIG, int(syscall.SIGKILL))
	set(syscall.F_SETFL, syscall.O_ASYNC)
	return func() {
		set(syscall.F_SETFL, 0)
		for _, end := range ends {
			_ = syscall.Close(end)
		}
	}
}
