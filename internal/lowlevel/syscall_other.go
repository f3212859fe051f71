//go:build !linux

package lowlevel

// Yield does nothing on this system.
func Yield() {}
