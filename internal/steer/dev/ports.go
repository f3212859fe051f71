package dev

import (
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
)

const (
	loopback          = "127.0.0.1"
	usualPort         = 6379
	usualSentinelPort = 26379
	portsSearched     = 100
)

func addressOf(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// choosePorts returns the first of the data ports, and of the Sentinel ports.
func choosePorts(wanted int) (port, sentinelPort int, err error) {
	const highest = math.MaxUint16 - 2*nodeCount + 1
	if wanted < 0 || wanted > highest {
		return 0, 0, fmt.Errorf("--port is %d, but must be from 1 to %d", wanted, highest)
	}
	if wanted != 0 {
		if err := checkFree(wanted, 2*nodeCount); err != nil {
			return 0, 0, fmt.Errorf("--port needs six free ports in a row: %w", err)
		}
		return wanted, wanted + nodeCount, nil
	}
	if port, err = findFree(usualPort); err == nil {
		sentinelPort, err = findFree(usualSentinelPort)
	}
	return port, sentinelPort, err
}

func findFree(from int) (port int, err error) {
	for port = from; port < from+portsSearched; port++ {
		if err = checkFree(port, nodeCount); err == nil {
			return port, nil
		}
	}
	return 0, errors.Join(fmt.Errorf("no three ports near %d are free; choose others with --port", from), err)
}

func checkFree(first, count int) error {
	for port := first; port < first+count; port++ {
		listener, err := net.Listen("tcp", addressOf(port))
		if err != nil {
			return err
		}
		if err := listener.Close(); err != nil {
			return err
		}
	}
	return nil
}
