package bench

const (
	tmpfs = "tmpfs"

	// anyCore leaves the choice to the kernel.
	anyCore = -1
)

// host is the machine that a comparison runs on.
type host struct {
	processor, kernel    string
	cores                int
	fileSystem           string // of the servers' directories
	serverCore, loadCore int
}
