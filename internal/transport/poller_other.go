//go:build !linux

package transport

func newPoller(bool) (poller, error) { return newBell(), nil }
