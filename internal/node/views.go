package node

import "slices"

// startViews starts what shows the group to the outside. It comes before the ports open, and stop once the node has left the group.
func (n *node) startViews() (stop func(), err error) {
	var stops []func()
	stop = func() {
		for _, each := range slices.Backward(stops) {
			each()
		}
	}
	for _, start := range []func() (func(), error){n.startAlerts, n.startDNS, n.startHTTP, n.startVIP} {
		each, err := start()
		if err != nil {
			stop()
			return nil, err
		}
		stops = append(stops, each)
	}
	return stop, nil
}
