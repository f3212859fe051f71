// Package uptime is the clock of leases. Go's monotonic clock stops while the
// machine is suspended, so a primary would wake with a lease that has long run out.
package uptime

import (
	"time"

	"golang.org/x/sys/unix"
)

// Now is the time since the machine started.
func Now() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(clock, &now) // fails only for an unknown clock
	return time.Duration(now.Nano())
}
