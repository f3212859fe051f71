// Package lowlevel is the only package that uses unsafe or assembly. It has
// the prefetch instruction, carry-less multiplication, the untyped pointer in a
// Lua value, and the system calls of an event loop.
//
// Those calls bypass Go's scheduler, so they must return within milliseconds.
// The ordinary ones let it take the processor from a loop after 20 µs, and a
// loop is in the kernel most of the time.
package lowlevel
