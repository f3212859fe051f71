//go:build !linux

package uptime

import "golang.org/x/sys/unix"

const clock = unix.CLOCK_MONOTONIC // which on macOS counts sleep
