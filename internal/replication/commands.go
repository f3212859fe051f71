package replication

import cmd "redoubt/internal/command"

// Families returns the commands.
func (m *Manager) Families() []cmd.Family {
	const (
		operator   = cmd.Admin | cmd.NoScript
		changes    = operator | cmd.Stale | cmd.AllKeys
		syncs      = operator | cmd.NoAsyncLoading | cmd.NoMulti | cmd.AllKeys
		everyShard = "request_policy:all_shards response_policy:agg_min"
	)
	return []cmd.Family{
		{Group: "server", Commands: []cmd.Spec{
			{Name: "replicaof", Arity: 3, Flags: changes | cmd.NoAsyncLoading, Run: m.replicaOf,
				Syntax: "<host port | NO ONE>", Summary: "Follow a primary, or become one."},
			{Name: "slaveof", Arity: 3, Flags: changes | cmd.NoAsyncLoading, Run: m.replicaOf,
				Syntax: "<host port | NO ONE>", Summary: "The old name of REPLICAOF."},
			{Name: "failover", Arity: -1, Flags: changes, Run: m.startFailover,
				Syntax: "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]", Summary: "Change places with a replica, once it has every write."},
			{Name: "role", Arity: 1, Flags: cmd.NoScript | cmd.Loading | cmd.Stale | cmd.Fast, Categories: cmd.Administrative | cmd.Dangerous, Run: m.role,
				Summary: "Say whether this is a primary or a replica, and of whom."},
			{Name: "replconf", Arity: -1, Flags: operator | cmd.Loading | cmd.Stale | cmd.AllowBusy, Run: greet,
				Syntax: "[option value [option value ...]]", Summary: "Describe a replica to its primary."},
			{Name: "psync", Arity: -3, Flags: syncs, Run: m.sync,
				Syntax: "replication-id offset [FAILOVER]", Summary: "Be sent the writes from an offset on, or else a snapshot first."},
			{Name: "sync", Arity: 1, Flags: syncs, Run: m.sync,
				Summary: "Be sent a snapshot, and the writes after it."},
		}},
		{Group: "generic", Commands: cmd.InCategory(cmd.OnConnection, []cmd.Spec{
			{Name: "wait", Arity: 3, Tips: everyShard, Run: m.wait,
				Syntax: "replicas milliseconds", Summary: "Wait until so many replicas have this connection's writes."},
			{Name: "waitaof", Arity: 4, Flags: cmd.NoScript, Tips: everyShard, Run: m.waitForDisks,
				Syntax: "local replicas milliseconds", Summary: "Wait until this server and so many replicas have them on disk."},
		})},
	}
}
