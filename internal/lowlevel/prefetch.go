//go:build amd64 || arm64

package lowlevel

import "unsafe"

// Prefetch starts to load the cache line at p, without waiting for it.
func Prefetch[T any](p *T) { prefetch(unsafe.Pointer(p)) }

//go:noescape
func prefetch(address unsafe.Pointer)
