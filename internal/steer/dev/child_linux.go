package dev

import "syscall"

// childAttributes keeps Ctrl-C from a node, which is ours to stop, and ends it even if we are killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
