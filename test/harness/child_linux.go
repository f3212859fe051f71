package harness

import "syscall"

// childAttributes gives a server its own process group, and ends it even if
// the tests time out and run no cleanup.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
