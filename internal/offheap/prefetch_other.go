//go:build !amd64 && !arm64

package offheap

// Prefetch does nothing on this architecture.
func Prefetch[T any](*T) {}
