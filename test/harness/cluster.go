package harness

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Cluster is the nodes of one cluster. As with a Group, a test asks for a primary whenever it needs one.
type Cluster struct {
	Members []*Member
	t       *trial
	flags   []string
}

// StartCluster starts so many shards on loopback, and returns when they are whole.
func StartCluster(t testing.TB, shards, replicas int, flags ...string) *Cluster {
	t.Helper()
	return NewCluster(t, shards, replicas, flags...).Start()
}

// NewCluster prepares the members, whose Flags, Program and folders may still be changed.
func NewCluster(t testing.TB, shards, replicas int, flags ...string) *Cluster {
	t.Helper()
	RedoubtOnly(t)
	c := &Cluster{t: &trial{TB: t}, flags: flags}
	for range shards * (replicas + 1) {
		c.NewMember()
	}
	for _, member := range c.Members {
		member.Flags = append(member.Flags, "--peers", strings.Join(c.Addrs(), ","), "--shards", strconv.Itoa(shards), "--replicas", strconv.Itoa(replicas))
	}
	return c
}

// NewMember prepares a further node, which has no peers.
func (c *Cluster) NewMember() *Member {
	member := &Member{Server: Subject(c.t).New(c.t)}
	if at := slices.Index(c.flags, "--requirepass"); at >= 0 {
		member.Login = c.flags[at+1 : at+2]
	}
	member.Flags = slices.Concat([]string{"--cluster-enabled", "yes"}, c.flags)
	c.Members = append(c.Members, member)
	return member
}

// AddSpares starts further nodes, each naming one member, and returns when they have joined.
func (c *Cluster) AddSpares(count int) (spares []*Member) {
	c.t.Helper()
	for range count {
		spare := c.NewMember()
		spare.Flags = append(spare.Flags, "--peers", c.Members[0].Addr())
		spares = append(spares, spare)
	}
	c.Start()
	return spares
}

// Start launches the members that are not running, and returns when the cluster is whole.
func (c *Cluster) Start() *Cluster {
	c.t.Helper()
	for _, member := range c.Members {
		if !member.isUp() {
			member.Launch()
		}
	}
	c.AwaitWhole()
	return c
}

// Addrs lists every member's address.
func (c *Cluster) Addrs() (addresses []string) {
	for _, member := range c.Members {
		addresses = append(addresses, member.Addr())
	}
	return addresses
}

// AwaitWhole returns once every shard serves, every copy is in sync, no slot waits to be moved, and all members agree on that.
func (c *Cluster) AwaitWhole() (agreed GroupStatus) {
	c.t.Helper()
	isWhole := func(s GroupStatus) bool {
		return len(s.Nodes) == len(c.Members) && len(s.Plan.Transfers) == 0 && !slices.ContainsFunc(s.Nodes, func(n NodeStatus) bool {
			return !n.Live || n.Loading || !n.Witness && (!n.InSync || !s.Shards[n.Shard].Serving)
		})
	}
	(&Group{t: c.t}).await("the cluster to be whole", c.Members, func(_ *Member, status GroupStatus) bool {
		agreed = status
		return isWhole(status) && !slices.ContainsFunc(c.Members, func(other *Member) bool {
			theirs, err := other.TryStatus()
			return err != nil || !isWhole(theirs) || theirs.Layout != status.Layout
		})
	})
	return agreed
}

// Primary waits for a running member that says that it serves a shard.
func (c *Cluster) Primary(shard int) *Member {
	c.t.Helper()
	return c.primaryOf(func(GroupStatus) int { return shard })
}

// Owner is Primary for the shard that owns a slot.
func (c *Cluster) Owner(slot int) *Member {
	c.t.Helper()
	return c.primaryOf(func(s GroupStatus) int {
		for _, span := range s.Owners {
			if span.First <= slot && slot <= span.Last {
				return span.Shard
			}
		}
		return -1
	})
}

func (c *Cluster) primaryOf(shardIn func(GroupStatus) int) (primary *Member) {
	c.t.Helper()
	(&Group{t: c.t}).await("a primary", c.Running(), func(member *Member, s GroupStatus) bool {
		shard := shardIn(s)
		primary = member
		return shard >= 0 && shard < len(s.Shards) && s.Shards[shard].Serving && s.Shards[shard].Primary == s.Self
	})
	return primary
}

// Replicas returns the other copies of a primary's shard.
func (c *Cluster) Replicas(primary *Member) []*Member {
	c.t.Helper()
	status := primary.Status()
	return slices.DeleteFunc(slices.Clone(c.Members), func(other *Member) bool {
		node := status.Node(other.Addr())
		return other == primary || node.Address == "" || node.Shard != status.Node(primary.Addr()).Shard
	})
}

// Running returns the members that have a process.
func (c *Cluster) Running() []*Member {
	return slices.DeleteFunc(slices.Clone(c.Members), func(member *Member) bool { return !member.isUp() })
}
