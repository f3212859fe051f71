// Package migrate is MIGRATE, which moves keys to another server with RESTORE.
//
// A key is deleted, and logged as a DEL, only once the target has said OK to it.
// After any failure it is therefore here, there or in both places, never in neither.
//
// The command keeps its keys' locks, and its loop, while it waits. Waiting away
// from the loop was rejected: a write in between would be deleted without having
// been sent, and a transaction or a script could not wait at all. Every wait has
// the caller's time limit, which also ends a MIGRATE to the server itself.
package migrate

import (
	"log/slog"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/event"
	"redoubt/internal/remote"
)

// Migrator runs MIGRATE. Its exported fields are set before the first.
type Migrator struct {
	Settings *config.Live
	Logger   *slog.Logger
	Dialer   func(withTLS bool) (remote.Dialer, error)
	// IsTLSPeer, unless nil, names further targets that take TLS without tls-cluster.
	IsTLSPeer func(address string) bool

	idle pool
}

// Family returns the command.
func (m *Migrator) Family() cmd.Family {
	const use = cmd.RW | cmd.Access | cmd.Delete
	return cmd.Family{Group: "generic", Commands: []cmd.Spec{{
		Name: "migrate", Arity: -6, Flags: cmd.Write, Categories: cmd.OnKeyspace | cmd.Dangerous, Tips: "nondeterministic_output", Run: m.migrate,
		Keys: cmd.Keys(
			cmd.KeySpec{Index: keyAt, Step: 1, Use: use, Unless: listsKeys},
			cmd.KeySpec{Index: -2, Last: -1, Step: 1, Use: use | cmd.Incomplete, Keyword: "KEYS", Find: findListedKeys,
				UseIn: func([][]byte) cmd.KeyUse { return use }},
		),
		Syntax:  "host port key db timeout [COPY] [REPLACE] [AUTH password | AUTH2 username password] [KEYS key [key ...]]",
		Summary: "Move keys to another server.",
	}}}
}

// IdleConnections counts those that are kept for the next MIGRATE.
func (m *Migrator) IdleConnections() int { return m.idle.size() }

func (m *Migrator) migrate(c *cmd.Context) error {
	r, err := parseRequest(c.Args)
	if err != nil {
		return err
	}
	t := transfer{request: r, space: &c.Keys}
	for _, key := range r.keys {
		if value := c.Lookup(key); value.Exists() {
			t.add(key, &value)
		}
	}
	if len(t.found) == 0 {
		c.Reply.Status("NOKEY")
		return nil
	}
	err = m.send(&t)
	if !r.copies && len(t.acknowledged) > 0 {
		for _, key := range t.acknowledged {
			if c.Keys.Delete(key) {
				c.ChangedKey(1, event.Generic, "del", key)
			}
		}
		if c.Log("DEL", t.acknowledged...); err != nil {
			c.Reply.Error(err.Error()) // a handler that has made changes cannot return one
			return nil
		}
	}
	if err == nil {
		c.Reply.OK()
	}
	return err
}
