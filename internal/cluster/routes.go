package cluster

import (
	"fmt"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/engine"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

// holdPatience is how long commands wait for a slot to change hands, which takes milliseconds while the voters are up.
const holdPatience = 2 * time.Second

// Reroute returns once the engine goes by the present topology.
func (c *Cluster) Reroute() {
	c.mu.Lock()
	defer c.mu.Unlock()
	var routes *engine.Routes
	if c.Group.With(func(s group.State) { routes = c.routesOf(s) }); routes == nil {
		return
	}
	for slots := range c.holds {
		routes.Held = routes.Held.With(*slots)
	}
	switch {
	case routes.Held.IsEmpty():
		c.heldSince = time.Time{}
	case c.heldSince.IsZero():
		c.heldSince = time.Now()
		time.AfterFunc(holdPatience, c.Reroute)
	default:
		routes.HeldTooLong = time.Since(c.heldSince) >= holdPatience
	}
	_ = c.Engine.SetRoutes(c.ctx, routes) // or else the server is stopping
}

// hold returns once no command on some slots runs, and has later ones wait.
func (c *Cluster) hold(slots hashslot.Set) (release func()) {
	change := func(edit func()) {
		c.mu.Lock()
		edit()
		c.mu.Unlock()
		c.Reroute()
	}
	change(func() { c.holds[&slots] = struct{}{} })
	return func() { change(func() { delete(c.holds, &slots) }) }
}

func (c *Cluster) routesOf(s group.State) *engine.Routes {
	t, self, own := s.Topology(), s.Node.ID, s.Node.Shard
	if t == nil {
		return nil
	}
	routes := &engine.Routes{Redirect: func(slot int, ask, overTLS bool) error {
		shard, code := t.OwnerOf(slot), "MOVED"
		if ask {
			shard, code = t.OpenTo(slot), "ASK"
		}
		if shard == control.NoShard {
			return engine.ErrSlotNotServed
		}
		head := t.HeadOf(shard)
		if head == nil || head.ID == self {
			return engine.ErrShardIsDown
		}
		at := placeOf(head, c.Settings.Current(), overTLS)
		return cmd.Error(fmt.Sprintf("%s %d %s:%d", code, slot, at.endpoint, at.port))
	}}
	if t.Node(self) == nil || !s.HasItsShard() {
		return routes
	}
	routes.Leads, routes.Own, routes.Held = s.Leads() != 0, t.SlotsOf(own), s.Withheld()
	routes.Claim = claimOf(s)
	for _, open := range t.Open {
		if open.To == own {
			routes.Importing.Add(open.Slot)
		} else if routes.Own.Has(open.Slot) {
			routes.Migrating.Add(open.Slot)
		}
	}
	if move := s.Incoming(); move != nil && s.Serves() {
		if routes.Move, routes.Arriving = move.ID, move.Slots; c.sealed == (moveName{t.Group, move.ID}) {
			routes.Held = routes.Held.With(move.Slots) // or a client that the source has sent here would be sent back
		}
	}
	return routes
}

// place is where clients are told that a node is.
type place struct {
	ip, endpoint string
	port         int
}

func placeOf(node *control.Node, settings *config.Config, overTLS bool) place {
	address, _ := config.ParseEndpoint(node.Address) // the group admits no other kind
	p := place{ip: address.Host, endpoint: address.Host, port: address.Port}
	if overTLS && node.TLSPort != 0 {
		p.port = node.TLSPort
	} else if !overTLS && node.PlainPort != 0 {
		p.port = node.PlainPort
	}
	switch settings.Cluster.EndpointType {
	case "unknown-endpoint":
		p.endpoint = ""
	case "hostname":
		if p.endpoint = node.Hostname; p.endpoint == "" {
			p.endpoint = "?"
		}
	}
	return p
}
