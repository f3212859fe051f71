//go:build !amd64

package lowlevel

// Fold leaves all of data on this architecture.
func Fold(_ *[64]byte, _ *[2]uint64, data []byte) (rest []byte) { return data }
