package cluster

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/engine"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

type handler func(*Cluster, *cmd.Context) error

// on returns a function that gives a handler its cluster, which is nil on a server that is in none.
func on(cluster func() *Cluster) func(handler) func(*cmd.Context) error {
	return func(run handler) func(*cmd.Context) error {
		return func(request *cmd.Context) error {
			if c := cluster(); c != nil {
				return run(c, request)
			}
			return engine.ErrNoCluster
		}
	}
}

// Family returns the CLUSTER command.
func Family(cluster func() *Cluster) cmd.Family {
	const (
		varies   = "nondeterministic_output"
		looks    = cmd.Stale | cmd.WithoutData // tools ask a replica just as it starts to load
		inspects = looks | cmd.Admin
		changes  = inspects | cmd.NoAsyncLoading
	)
	with := on(cluster)
	return cmd.Family{Group: "cluster", Commands: []cmd.Spec{{Name: "cluster", Arity: -2, Summary: "Inspect and change a cluster.", Subcommands: []cmd.Spec{
		{Name: "info", Arity: 2, Flags: looks, Tips: varies, Run: with(shown((*picture).info)),
			Summary: "Report on the cluster."},
		{Name: "slots", Arity: 2, Flags: looks | cmd.Loading, Tips: varies, Run: with(shown((*picture).slots)),
			Summary: "List each run of slots with its primary and its in-sync replicas."},
		{Name: "shards", Arity: 2, Flags: looks | cmd.Loading, Tips: varies, Run: with(shown((*picture).shards)),
			Summary: "List each shard with its slots and nodes."},
		{Name: "nodes", Arity: 2, Flags: looks, Tips: varies, Run: with(shown((*picture).nodes)),
			Summary: "Describe each node in a line."},
		{Name: "replicas", Arity: 3, Flags: inspects, Tips: varies, Run: with(shown((*picture).replicas)),
			Syntax: "node-id", Summary: "Describe the replicas of a primary."},
		{Name: "slaves", Arity: 3, Flags: inspects, Tips: varies, Run: with(shown((*picture).replicas)),
			Syntax: "node-id", Summary: "The old name of REPLICAS."},
		{Name: "myid", Arity: 2, Flags: looks, Run: with(shown((*picture).myID)),
			Summary: "Return this node's ID."},
		{Name: "myshardid", Arity: 2, Flags: looks, Tips: varies, Run: with(shown((*picture).myShardID)),
			Summary: "Return the ID of this node's shard."},
		{Name: "links", Arity: 2, Flags: looks, Tips: varies, Run: with(shown((*picture).links)),
			Summary: "List the nodes that this one exchanges beats with."},
		{Name: "count-failure-reports", Arity: 3, Flags: inspects, Tips: varies, Run: with(shown((*picture).failureReports)),
			Syntax: "node-id", Summary: "Return 1 for a node that is silent, or else 0."},

		{Name: "keyslot", Arity: 3, Flags: looks, Run: with(slotOfKey),
			Syntax: "key", Summary: "Return the slot of a key."},
		{Name: "countkeysinslot", Arity: 3, Flags: cmd.Stale | cmd.AllKeys, Run: with(countKeysInSlot),
			Syntax: "slot", Summary: "Count this node's keys in a slot."},
		{Name: "getkeysinslot", Arity: 4, Flags: cmd.Stale | cmd.AllKeys, Tips: varies, Run: with(listKeysInSlot),
			Syntax: "slot count", Summary: "List some of this node's keys in a slot."},

		{Name: "meet", Arity: -4, Flags: changes, Run: with(atMost(3, ordered((*Cluster).meet))),
			Syntax: "ip port [bus-port]", Summary: "Make one cluster of this node's and another's, one of which is a single node."},
		{Name: "replicate", Arity: 3, Flags: changes, Run: with(ordered(upToDate((*Cluster).replicate))),
			Syntax: "node-id", Summary: "Make this node a copy of a primary's shard."},
		{Name: "failover", Arity: -2, Flags: changes, Run: with(atMost(1, ordered(upToDate((*Cluster).takeOver)))),
			Syntax: "[FORCE | TAKEOVER]", Summary: "Make this replica the primary. Only TAKEOVER can lose writes."},
		{Name: "forget", Arity: 3, Flags: changes, Run: with(ordered(upToDate((*Cluster).forget))),
			Syntax: "node-id", Summary: "Take a node out of the cluster."},
		{Name: "reset", Arity: -2, Flags: inspects | cmd.NoScript, Run: with(atMost(1, ordered(upToDate((*Cluster).reset)))),
			Syntax: "[HARD | SOFT]", Summary: "Make this node an empty cluster of its own, under a new ID."},
		{Name: "addslots", Arity: -3, Flags: changes, Run: with(addOrTakeSlot),
			Syntax: "slot [slot ...]", Summary: "Give this primary slots that have no owner."},
		{Name: "addslotsrange", Arity: -4, Flags: changes, Run: with(inPairs(ordered(upToDate(ranged((*Cluster).addSlots))))),
			Syntax: "first last [first last ...]", Summary: "ADDSLOTS for runs of slots."},
		{Name: "delslots", Arity: -3, Flags: changes, Run: with(deleteOrOfferSlot),
			Syntax: "slot [slot ...]", Summary: "Leave empty slots without an owner."},
		{Name: "delslotsrange", Arity: -4, Flags: changes, Run: with(inPairs(ordered(upToDate(ranged((*Cluster).deleteSlots))))),
			Syntax: "first last [first last ...]", Summary: "DELSLOTS for runs of slots."},
		{Name: "flushslots", Arity: 2, Flags: changes, Run: with(ordered(upToDate((*Cluster).flushSlots))),
			Summary: "DELSLOTS for all of this node's."},
		{Name: "setslot", Arity: -4, Flags: changes, Run: with(ordered((*Cluster).setSlot)),
			Syntax: "slot <IMPORTING node-id | MIGRATING node-id | NODE node-id | STABLE>", Summary: "Open a slot for MIGRATE, or close it."},
		{Name: "set-config-epoch", Arity: 3, Flags: changes, Run: with(shown((*picture).setEpoch)),
			Syntax: "epoch", Summary: "Accept an epoch on a lone node, and pass over it: the group gives each shard a unique one."},
		{Name: "bumpepoch", Arity: 2, Flags: changes, Tips: varies, Run: with(shown((*picture).bumpEpoch)),
			Summary: "Return the shard's epoch, which is unique already."},
		{Name: "saveconfig", Arity: 2, Flags: changes, Run: with(func(_ *Cluster, request *cmd.Context) error { request.Reply.OK(); return nil }),
			Summary: "Confirm that the topology is on disk, as it always is."},
	}}}}
}

// GroupCommands returns the subcommands of GROUP that only a cluster has.
func GroupCommands(cluster func() *Cluster) []cmd.Spec {
	with := on(cluster)
	return []cmd.Spec{
		{Name: "rebalance", Arity: -2, Flags: group.Flags, Run: with(answered((*Cluster).rebalance)),
			Syntax: "[SHARDS count] [BY <SLOTS | MEMORY>] [DRYRUN]", Summary: "Start to even out the shards, and describe the plan in JSON."},
		{Name: "drain", Arity: -3, Flags: group.Flags, Run: with(answered((*Cluster).drain)),
			Syntax: "node [BY <SLOTS | MEMORY>] [DRYRUN]", Summary: "Start to move all slots off a node's shard, and describe the plan in JSON."},
		{Name: "cancel", Arity: 2, Flags: group.Flags, Run: with(ordered((*Cluster).cancel)),
			Summary: "Stop moving slots."},
		{Name: "import", Arity: 3, Flags: group.Flags, Run: with((*Cluster).startImport),
			Syntax: "move", Summary: "Send slots as the source of a move."},
		{Name: "listen", Arity: 4, Flags: group.Flags, Run: with((*Cluster).acceptListener),
			Syntax: "listener publisher", Summary: "Be sent what is published here, as a node that has subscribers."},
		{Name: "ask", Arity: 3, Flags: group.Flags, Run: with((*Cluster).answerPeer),
			Syntax: "request", Summary: "Have this node do its part of another's CLUSTER command."},
	}
}

func slotOfKey(_ *Cluster, request *cmd.Context) error {
	request.Reply.Int(hashslot.Of(request.Args[2]))
	return nil
}

func countKeysInSlot(_ *Cluster, request *cmd.Context) error {
	slot, err := cmd.Int(request.Args[2])
	switch {
	case err != nil:
		return err
	case slot < 0 || slot >= hashslot.Count:
		return cmd.Error("ERR Invalid slot")
	case request.Keys.Shows(int(slot)):
		request.Reply.Int(request.Keys.CountInSlot(int(slot)))
	default:
		request.Reply.Int(0)
	}
	return nil
}

func listKeysInSlot(_ *Cluster, request *cmd.Context) error {
	slot, err := cmd.Int(request.Args[2])
	if err != nil {
		return err
	}
	count, err := cmd.Int(request.Args[3])
	switch {
	case err != nil:
		return err
	case slot < 0 || slot >= hashslot.Count || count < 0:
		return cmd.Error("ERR Invalid slot or number of keys")
	case !request.Keys.Shows(int(slot)):
		count = 0
	}
	count = min(count, int64(request.Keys.CountInSlot(int(slot))))
	request.Reply.Array(int(count))
	for key := range request.Keys.KeysInSlot(int(slot)) {
		if count--; count < 0 {
			break
		}
		request.Reply.Bulk(key)
	}
	return nil
}
