package sentinel

import (
	"fmt"
	"net"

	"redoubt/internal/control"
)

// The roles of instances, as the protocol names them.
const (
	asPrimary  = "master"
	asReplica  = "slave"
	asSentinel = "sentinel"
)

// instance is a node in one role. A server with a sentinel-port is two instances.
type instance struct {
	control.NodeView
	role, name, host, port string
}

func newInstance(node control.NodeView, role, name, address string) instance {
	host, port, _ := net.SplitHostPort(address) // the group admits no other kind of address
	return instance{node, role, name, host, port}
}

// picture is a view of a shard in Sentinel's terms.
type picture struct {
	control.ShardView
	self      control.NodeID
	hasLeader bool
	problems  []string

	primary             *instance // nil until there is one
	replicas, sentinels []instance

	voters, liveVoters int
	hasLostPrimary     bool
	// mayBeOutOfDate keeps the primary from clients, which stay with a Sentinel that answers.
	mayBeOutOfDate bool
}

// depict returns a picture for each shard, and at least one. In a cluster, a shard's number is part of its name.
func depict(view control.View, hasLostPrimary func(shard int) bool, name string) []*picture {
	common := picture{self: view.Self, hasLeader: view.Leader != 0, problems: view.Problems}
	for _, node := range view.Nodes {
		if node.SentinelAddress != "" && node.ID != view.Self {
			common.sentinels = append(common.sentinels, newInstance(node, asSentinel, node.ID.Long(), node.SentinelAddress))
		}
		if node.IsVoter {
			if common.voters++; node.IsLive {
				common.liveVoters++
			}
		}
	}
	pictures := make([]*picture, max(1, len(view.Shards)))
	for index := range pictures {
		if pictures[index] = new(common); index < len(view.Shards) {
			pictures[index].ShardView, pictures[index].mayBeOutOfDate = view.Shards[index], !view.VouchesFor(view.Shards[index])
		}
	}
	for _, node := range view.Nodes {
		switch p := pictures[node.Shard]; {
		case node.Witness || view.IsCluster && !p.IsInUse:
		case node.ID == p.Primary:
			p.primary = new(newInstance(node, asPrimary, name+either(view.IsCluster, fmt.Sprint("-", node.Shard), ""), node.Address))
			p.hasLostPrimary = !node.IsLive && hasLostPrimary(node.Shard)
		default:
			p.replicas = append(p.replicas, newInstance(node, asReplica, node.Address, node.Address))
		}
	}
	return pictures
}

func (p *picture) quorum() int { return p.voters/2 + 1 }

// isDownForAll is Redis's "objectively down". One node's word is only "subjectively down".
func (p *picture) isDownForAll() bool { return !p.primary.IsLive && p.hasLostPrimary }

// isChanging reports that the group is between primaries, and needs no help.
func (p *picture) isChanging() bool { return !p.IsServing && p.CanFailOver }

// mention is how an event names an instance.
func (p *picture) mention(i *instance) string {
	text := fmt.Sprintf("%s %s %s %s", i.role, i.name, i.host, i.port)
	if i.role != asPrimary {
		text += fmt.Sprintf(" @ %s %s %s", p.primary.name, p.primary.host, p.primary.port)
	}
	return text
}

// fields are the names and values that describe an instance, in Redis's order.
func (p *picture) fields(i *instance) (all []string) {
	add := func(name string, value any) { all = append(all, name, fmt.Sprint(value)) }
	silence := i.Silence.Milliseconds() // a beat is at once the answer to a ping, a hello and an INFO
	all = []string{"name", i.name, "ip", i.host, "port", i.port, "runid", i.ID.Long(), "flags", p.flags(i)}
	add("last-ok-ping-reply", silence)
	add("last-ping-reply", silence)
	if !i.IsLive {
		add("s-down-time", max(0, silence-control.DownAfter.Milliseconds()))
	}
	add("down-after-milliseconds", control.DownAfter.Milliseconds())
	if i.role == asSentinel {
		add("last-hello-message", silence)
		return all
	}
	add("info-refresh", silence)
	add("role-reported", i.role)
	if i.role == asPrimary {
		add("config-epoch", p.Epoch)
		add("num-slaves", len(p.replicas))
		add("num-other-sentinels", len(p.sentinels))
		add("quorum", p.quorum())
		add("parallel-syncs", len(p.replicas))
		return all
	}
	if i.IsLive && i.IsInSync && !i.Loading && p.IsServing {
		add("master-link-down-time", 0)
		add("master-link-status", "ok")
	} else {
		add("master-link-status", "err")
	}
	add("master-host", p.primary.host)
	add("master-port", p.primary.port)
	add("slave-priority", i.Priority)
	add("slave-repl-offset", i.LogEnd)
	add("replica-announced", 1)
	return all
}

func (p *picture) flags(i *instance) string {
	flags := i.role
	if i.role == asPrimary && p.isDownForAll() {
		flags = "o_down," + flags
	}
	if !i.IsLive {
		flags = "s_down," + flags + ",disconnected"
	} else if i.role == asPrimary && p.mayBeOutOfDate {
		flags = "s_down," + flags
	}
	if i.role == asPrimary && p.isChanging() {
		flags += ",failover_in_progress"
	}
	return flags
}
