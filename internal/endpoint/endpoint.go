// Package endpoint tells clients that know nothing of Sentinel where the primary is. Its
// folders do so by DNS, by a virtual IP, and by health checks.
//
// None of them decides anything, or keeps anything that a restart would need: each
// shows what a Directory says now. Were each to act on the events of a failover
// instead, as scripts do, one missed event would leave it wrong for good.
package endpoint

import "time"

// LookInterval is how late a silence may be noticed.
const LookInterval = 50 * time.Millisecond

// Service is a primary and its replicas, under the name by which clients ask for them. Addresses are HOST:PORT, and a host may be a name.
type Service struct {
	Name string
	// Epoch rises with every change of a primary, and is the same on all nodes that know of that change.
	Epoch uint64
	// Primaries has one address, or in a cluster one for each shard. It lacks
	// one that this node cannot vouch for, since another may have taken its place.
	Primaries []string
	// Replicas are those that are fit to be read.
	Replicas []string
	// Speaks is set on the one node that is to tell third parties, such as a name server.
	// Another takes over if it fails, and for a moment two may overlap.
	Speaks bool
}

// Directory is what a node knows of its services.
type Directory interface {
	// Services costs time in proportion to the nodes of the group. Its result must not be changed.
	Services() []Service
	// Changed returns a channel that is closed at the next decision. A silence closes none, and is to be looked for every LookInterval.
	Changed() <-chan struct{}
}
