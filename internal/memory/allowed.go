package memory

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

// AllowedBytes is the machine's memory, or the container's limit if that is less.
var AllowedBytes = sync.OnceValue(func() int64 {
	allowed := SystemBytes()
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path) // at most one exists
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			allowed = min(allowed, limit)
		}
	}
	return allowed
})
