//go:build !linux

package dev

import "syscall"

// childAttributes keeps Ctrl-C from a node, which is ours to stop.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
