//go:build !linux

package harness

import "syscall"

// childAttributes gives a server its own process group.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
