package sentinel

import (
	"fmt"
	"slices"
	"strings"

	cmd "redoubt/internal/command"
)

// Family returns the SENTINEL command, which only a Server can run.
//
// Redis has all of it in @admin. Here the users are the application's own, and
// cannot connect without finding the primary, so looking is in @connection.
func Family() cmd.Family {
	return cmd.Family{Group: "sentinel", Commands: []cmd.Spec{{Name: "sentinel", Arity: -2, Summary: "Find primaries and their replicas.", Subcommands: slices.Concat(
		cmd.InCategory(cmd.OnConnection, []cmd.Spec{
			{Name: "get-master-addr-by-name", Arity: 3, Run: handler((*session).primaryAddress),
				Syntax: "name", Summary: "Return the primary's host and port."},
			{Name: "masters", Arity: 2, Run: handler((*session).primaries),
				Summary: "Describe each primary."},
			{Name: "master", Arity: 3, Run: named(describePrimary),
				Syntax: "name", Summary: "Describe the primary."},
			{Name: "get-primary-addr-by-name", Arity: 3, Run: handler((*session).primaryAddress),
				Syntax: "name", Summary: "Valkey's name for GET-MASTER-ADDR-BY-NAME."},
			{Name: "primaries", Arity: 2, Run: handler((*session).primaries),
				Summary: "Valkey's name for MASTERS."},
			{Name: "primary", Arity: 3, Run: named(describePrimary),
				Syntax: "name", Summary: "Valkey's name for MASTER."},
			{Name: "replicas", Arity: 3, Run: named(listReplicas),
				Syntax: "name", Summary: "Describe the replicas."},
			{Name: "slaves", Arity: 3, Run: named(listReplicas),
				Syntax: "name", Summary: "Another name for REPLICAS."},
			{Name: "sentinels", Arity: 3, Run: named(func(s *session, d *description) { s.list(d.sentinels) }),
				Syntax: "name", Summary: "Describe the other nodes that answer as Sentinels."},
			{Name: "ckquorum", Arity: 3, Run: named((*session).checkQuorum),
				Syntax: "name", Summary: "Check that the loss of the primary would be mended."},
			{Name: "myid", Arity: 2, Run: handler((*session).myID),
				Summary: "Return this node's ID."},
		}),
		[]cmd.Spec{
			{Name: "failover", Arity: -3, Flags: cmd.Admin, Run: handler((*session).failOver),
				Syntax: "name [COORDINATED]", Summary: "Have the primary hand over, and reply when the next one serves."},
			{Name: "pending-scripts", Arity: 2, Flags: cmd.Admin, Run: handler((*session).pendingScripts),
				Summary: "Describe the scripts that run or wait to."},
		},
		stockSubcommands,
	)}}}
}

// absentSubcommands are those with which Redis's Sentinels are tuned, or talk among themselves.
var absentSubcommands = []string{"config", "debug", "info-cache", "is-master-down-by-addr", "simulate-failure"}

// explainAbsence improves on the refusal of a subcommand that Redis has.
func explainAbsence(args [][]byte, refusal error) error {
	if len(args) < 2 || !cmd.Is(args[0], "sentinel") || !slices.Contains(absentSubcommands, cmd.Lower(args[1])) {
		return refusal
	}
	return cmd.Errorf("ERR SENTINEL %s is not supported: this is Redoubt, which decides by Raft and takes its settings at the start. "+
		"See redoubt status", strings.ToUpper(string(args[1])))
}

func named(answer func(*session, *description)) func(*cmd.Context) error {
	return handler(func(s *session) error {
		d := s.server.subject.describe(string(s.Args[2]))
		if d == nil {
			return errNoSuchName
		}
		answer(s, d)
		return nil
	})
}

func (s *session) primaryAddress() error {
	if d := s.server.subject.describe(string(s.Args[2])); d == nil || d.mayBeOutOfDate {
		s.Reply.NullArray()
	} else {
		s.Reply.Array(2)
		s.Reply.BulkStrings(d.host, d.port)
	}
	return nil
}

func (s *session) primaries() error {
	all := s.server.subject.describeAll()
	s.Reply.Array(len(all))
	for _, d := range all {
		s.describe(d.primary)
	}
	return nil
}

func describePrimary(s *session, d *description) { s.describe(d.primary) }

func listReplicas(s *session, d *description) { s.list(d.replicas) }

func (s *session) list(instances [][]string) {
	s.Reply.Array(len(instances))
	for _, fields := range instances {
		s.describe(fields)
	}
}

func (s *session) describe(fields []string) {
	s.Reply.Map(len(fields) / 2)
	s.Reply.BulkStrings(fields...)
}

func (s *session) myID() error {
	s.Reply.BulkString(s.server.subject.id())
	return nil
}

func (s *session) checkQuorum(d *description) {
	if d.whyNoFailover != nil {
		s.Reply.Error(d.whyNoFailover.Error())
	} else {
		s.Reply.Status(fmt.Sprintf("OK %d usable Sentinels. Quorum and failover authorization can be reached", d.usableSentinels))
	}
}

// failOver is always what Valkey calls coordinated.
func (s *session) failOver() error {
	if len(s.Args) > 4 || len(s.Args) == 4 && !cmd.Is(s.Args[3], "coordinated") {
		return cmd.ErrSyntax
	}
	return s.okUnless(s.server.subject.failOver(s.server.ctx, string(s.Args[2])))
}
