package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

var errBothHoldData = errors.New("both clusters may hold data, which MEET does not merge; use redoubt import")

// introduction is what two nodes tell each other, to settle which joins the other.
type introduction struct {
	Group     string         `json:"group"`
	Node      control.Node   `json:"node"`
	IsAlone   bool           `json:"alone"`
	HasKeys   bool           `json:"has_keys"`  // itself
	Primaries []string       `json:"primaries"` // of the other shards that may have some
	Banned    []control.Node `json:"banned,omitempty"`

	IsDefecting bool          `json:"defecting,omitempty"`
	Roster      []rosterEntry `json:"roster"`
}

func (c *Cluster) introduce(ctx context.Context) (i introduction, err error) {
	var own hashslot.Set
	err = c.Group.Until(ctx, func(s group.State) (bool, error) {
		t := s.Topology()
		i, own = introduction{Group: t.Group, Node: s.Node, IsAlone: len(t.Nodes) == 1, Banned: t.Banned}, t.SlotsOf(s.Node.Shard)
		if i.IsDefecting, i.Roster = c.isDefecting.Load(), rosterOf(t); t.Node(s.Node.ID) == nil && !i.IsDefecting {
			return false, fmt.Errorf("%s has been removed from its cluster; run CLUSTER RESET there first", s.Node.Address)
		}
		for shard := range t.Shards {
			if head := t.HeadOf(shard); head != nil && head.ID != s.Node.ID && t.HoldsData(shard) {
				i.Primaries = append(i.Primaries, head.Address)
			}
		}
		return !c.Engine.Loading(), nil
	})
	i.HasKeys = c.countKeys(own) > 0
	return i, err
}

// meet returns once both nodes are in one cluster. A lone node joins the other's with its slots and keys.
func (c *Cluster) meet(ctx context.Context, args []string) error {
	for i, kind := range []string{"base", "bus"}[:len(args)-1] {
		if _, err := strconv.ParseInt(args[i+1], 10, 64); err != nil {
			return refusal("Invalid %s port specified: %.40s", kind, args[i+1])
		}
	}
	other, err := config.ParseEndpoint(net.JoinHostPort(args[0], args[1]))
	if err != nil {
		return refusal("Invalid node address specified: %.100s:%.40s", args[0], args[1])
	}
	if len(c.Group.View().Nodes) <= 1 {
		c.Group.FaceToward(other.Host)
	}
	return c.uniteWith(ctx, other, args[2:], false)
}

// uniteWith starts again whenever another meeting has changed either side.
func (c *Cluster) uniteWith(ctx context.Context, other config.Endpoint, busPort []string, asDefector bool) error {
	const patience, pause = time.Minute, 20 * time.Millisecond
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pause) {
		ours, err := c.introduce(ctx)
		var theirs introduction
		if err == nil {
			theirs, err = c.approach(ctx, &other, busPort)
		}
		switch {
		case err != nil:
			return err
		case theirs.IsDefecting, ours.IsDefecting && !asDefector:
		case ours.Group == theirs.Group:
			return c.reacquaint(ctx, theirs.Node)
		case !ours.IsAlone && !theirs.IsAlone:
			if err := c.dissolveEither(ctx, ours, theirs); err != nil {
				return err
			}
		default:
			if hasJoined, err := c.merge(ctx, ours, theirs); hasJoined || err != nil {
				return err
			}
		}
	}
	return errors.New("other meetings have kept the nodes from settling; try again")
}

// approach also tries the port of the bus, if one is given. It differs where tools use TLS and nodes do not, or the reverse.
func (c *Cluster) approach(ctx context.Context, other *config.Endpoint, busPort []string) (theirs introduction, err error) {
	err = c.ask(ctx, other.String(), request{Verb: introduceYourself}, &theirs)
	if err != nil && len(busPort) > 0 {
		bus, parseErr := config.ParseEndpoint(net.JoinHostPort(other.Host, busPort[0]))
		if parseErr == nil && bus != *other && c.ask(ctx, bus.String(), request{Verb: introduceYourself}, &theirs) == nil {
			*other, err = bus, nil
		}
	}
	return theirs, err
}

// reacquaint is how members that have all moved, and have no peers to greet, find each other again.
func (c *Cluster) reacquaint(ctx context.Context, member control.Node) error {
	c.Group.LookFor(map[control.NodeID]string{member.ID: member.Address})
	r := request{Verb: lookForMembers}
	c.Group.With(func(s group.State) { r.Contacts = s.Contacts() })
	return c.ask(ctx, member.Address, r, nil)
}

// merge is for two sides of which one at least is a lone node.
func (c *Cluster) merge(ctx context.Context, a, b introduction) (hasJoined bool, err error) {
	// Of two lone nodes the same one moves whichever asks, or they could change places.
	if !a.IsAlone || b.IsAlone && (a.HasKeys != b.HasKeys && a.HasKeys || a.HasKeys == b.HasKeys && a.Node.ID < b.Node.ID) {
		a, b = b, a
	}
	joiner, host := a, b
	if joiner.HasKeys {
		if hasKeys, err := c.clusterHasKeys(ctx, host); err != nil || hasKeys {
			return false, errors.Join(err, errBothHoldData)
		}
	}
	if slices.ContainsFunc(host.Banned, func(node control.Node) bool { return node.ID == joiner.Node.ID }) {
		return false, fmt.Errorf("%s has been removed from that cluster; run CLUSTER RESET there first", joiner.Node.Address)
	}
	if err := c.ask(ctx, joiner.Node.Address, request{Verb: joinMe, Address: host.Node.Address}, &hasJoined); err != nil || !hasJoined {
		return false, err
	}
	return true, c.Group.Until(ctx, func(s group.State) (bool, error) {
		return s.Topology().Node(joiner.Node.ID) != nil && s.Topology().Node(host.Node.ID) != nil, nil
	})
}

func (c *Cluster) clusterHasKeys(ctx context.Context, member introduction) (bool, error) {
	for _, primary := range member.Primaries {
		if member.HasKeys {
			break
		}
		if err := c.ask(ctx, primary, request{Verb: introduceYourself}, &member); err != nil {
			return false, err
		}
	}
	return member.HasKeys, nil
}

// join has this node join the cluster at an address, unless it is no longer alone.
func (c *Cluster) join(ctx context.Context, address string) (hasJoined bool, err error) {
	if _, err := config.ParseEndpoint(address); err != nil {
		return false, err
	}
	c.joining.Lock()
	defer c.joining.Unlock()
	defer c.hold(hashslot.Every())()
	self, err := c.introduce(ctx)
	if err != nil {
		return false, err
	}
	if hasJoined, err = c.Group.Meet(ctx, self.Group, address, self.HasKeys); !hasJoined && !errors.Is(err, control.ErrNotAlone) {
		return false, err
	}
	return hasJoined, c.awaitRole(ctx)
}

// awaitRole lets a tool's next command find the node at work.
func (c *Cluster) awaitRole(ctx context.Context) error {
	return c.Group.Until(ctx, func(s group.State) (bool, error) { return s.Serves() || s.Follows(), nil })
}
