package sentinel

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/control"
)

const (
	errNoSuchName cmd.Error = "ERR No such master with that name"
	errInProgress cmd.Error = "INPROG Failover already in progress"
	errNoHeir     cmd.Error = "NOGOODSLAVE No suitable replica to promote"
)

// Family returns the SENTINEL command, which only a Server can run.
//
// Redis has all of it in @admin. Here the users are the application's own, and
// cannot connect without finding the primary, so looking is in @connection.
func Family() cmd.Family {
	return cmd.Family{Group: "sentinel", Commands: []cmd.Spec{{Name: "sentinel", Arity: -2, Summary: "Find the members of the group.", Subcommands: append(
		cmd.InCategory(cmd.OnConnection, []cmd.Spec{
			{Name: "get-master-addr-by-name", Arity: 3, Run: handler((*session).primaryAddress),
				Syntax: "name", Summary: "Return the primary's host and port."},
			{Name: "masters", Arity: 2, Run: handler((*session).primaries),
				Summary: "Describe the primary, in a list."},
			{Name: "master", Arity: 3, Run: named(func(s *session, p *picture) { s.describe(p, p.primary) }),
				Syntax: "name", Summary: "Describe the primary."},
			{Name: "replicas", Arity: 3, Run: named(listReplicas),
				Syntax: "name", Summary: "Describe the other servers of the group."},
			{Name: "slaves", Arity: 3, Run: named(listReplicas),
				Syntax: "name", Summary: "Another name for REPLICAS."},
			{Name: "sentinels", Arity: 3, Run: named(func(s *session, p *picture) { s.list(p, p.sentinels...) }),
				Syntax: "name", Summary: "Describe the other nodes that answer as Sentinels."},
			{Name: "ckquorum", Arity: 3, Run: named((*session).checkQuorum),
				Syntax: "name", Summary: "Check that the loss of the primary would be mended."},
			{Name: "myid", Arity: 2, Run: handler((*session).myID),
				Summary: "Return this node's ID."},
		}),
		cmd.Spec{Name: "failover", Arity: 3, Flags: cmd.Admin, Run: named((*session).failOver),
			Syntax: "name", Summary: "Have the primary hand over, and reply when the next one serves."},
	)}}}
}

// absentSubcommands are those with which Redis's Sentinels are configured, or talk among themselves.
var absentSubcommands = []string{
	"config", "debug", "flushconfig", "info-cache", "is-master-down-by-addr", "monitor", "pending-scripts", "remove", "reset", "set", "simulate-failure",
}

// explainAbsence improves on the refusal of a subcommand that Redis has.
func explainAbsence(args [][]byte, refusal error) error {
	if len(args) < 2 || !cmd.Is(args[0], "sentinel") || !slices.Contains(absentSubcommands, cmd.Lower(args[1])) {
		return refusal
	}
	return cmd.Errorf("ERR SENTINEL %s is not supported: a group watches only itself, and keeps its own list of members. "+
		"See redoubt status and redoubt node", strings.ToUpper(string(args[1])))
}

// observeNamed returns nil unless the request names the group, and that has a primary.
func (s *session) observeNamed() *picture {
	if p := s.server.observe(); p.primary != nil && p.primary.name == string(s.Args[2]) {
		return p
	}
	return nil
}

func named(answer func(*session, *picture)) func(*cmd.Context) error {
	return handler(func(s *session) error {
		p := s.observeNamed()
		if p == nil {
			return errNoSuchName
		}
		answer(s, p)
		return nil
	})
}

func (s *session) primaryAddress() error {
	if p := s.observeNamed(); p == nil || p.mayBeOutOfDate() {
		s.Reply.NullArray()
	} else {
		s.Reply.Array(2)
		s.Reply.BulkStrings(p.primary.host, p.primary.port)
	}
	return nil
}

func (s *session) primaries() error {
	if p := s.server.observe(); p.primary == nil {
		s.list(p)
	} else {
		s.list(p, *p.primary)
	}
	return nil
}

func listReplicas(s *session, p *picture) { s.list(p, p.replicas...) }

func (s *session) list(p *picture, instances ...instance) {
	s.Reply.Array(len(instances))
	for i := range instances {
		s.describe(p, &instances[i])
	}
}

func (s *session) describe(p *picture, i *instance) {
	fields := p.fields(i)
	s.Reply.Map(len(fields) / 2)
	s.Reply.BulkStrings(fields...)
}

func (s *session) myID() error {
	s.Reply.BulkString(s.server.Group.View().Self.Long())
	return nil
}

// checkQuorum asks more than Redis does: the primary's own vote would be lost with it, and an heir is needed too.
func (s *session) checkQuorum(p *picture) {
	survivors := p.liveVoters
	if p.primary.IsVoter && p.primary.IsLive {
		survivors--
	}
	switch {
	case p.CanFailOver:
		s.Reply.Status(fmt.Sprintf("OK %d usable Sentinels. Quorum and failover authorization can be reached", p.liveVoters))
	case survivors < p.quorum() || !p.hasLeader:
		s.Reply.Error(p.noQuorum())
	default:
		s.Reply.Error(errNoHeir.Error())
	}
}

func (p *picture) noQuorum() string {
	return fmt.Sprintf("NOQUORUM %d usable Sentinels. %s", p.liveVoters, strings.Join(p.problems, ". "))
}

func (s *session) failOver(p *picture) {
	if p.isChanging() || !s.server.failingOver.TryLock() {
		s.Reply.Error(errInProgress.Error())
		return
	}
	defer s.server.failingOver.Unlock()
	switch err := s.server.Group.Failover(s.server.ctx, "", false); {
	case err == nil:
		s.Reply.OK()
	case errors.Is(err, control.ErrNoHeir):
		s.Reply.Error(errNoHeir.Error())
	case errors.Is(err, control.ErrNoMajority):
		s.Reply.Error(s.server.observe().noQuorum())
	default:
		s.Reply.Error("ERR " + err.Error())
	}
}
