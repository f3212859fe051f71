package sentinel

import (
	"context"
	"errors"
	"strings"
	"sync"

	cmd "redoubt/internal/command"
	"redoubt/internal/control"
	"redoubt/internal/group"
)

// ownGroup is the subject of a member of a group.
type ownGroup struct {
	*group.Group
	failingOver sync.Mutex
}

// observe returns a picture for each shard. Only a cluster has several, and only for its scripts.
func (g *ownGroup) observe() []*picture {
	return depict(g.View(), g.HasLostPrimary, g.Settings.Current().Group.Name)
}

func (g *ownGroup) id() string { return g.View().Self.Long() }

func (g *ownGroup) describe(name string) *description {
	if all := g.describeAll(); len(all) > 0 && all[0].name == name {
		return all[0]
	}
	return nil
}

func (g *ownGroup) describeAll() []*description {
	p := g.observe()[0]
	if p.primary == nil {
		return nil
	}
	d := &description{
		name: p.primary.name, host: p.primary.host, port: p.primary.port, mayBeOutOfDate: p.mayBeOutOfDate,
		status:  statusOf(p.isDownForAll(), !p.primary.IsLive, p.IsServing, p.CanFailOver),
		primary: p.fields(p.primary), usableSentinels: p.liveVoters, whyNoFailover: p.whyNoFailover(),
	}
	for _, i := range p.replicas {
		d.replicas = append(d.replicas, p.fields(&i))
	}
	for _, i := range p.sentinels {
		d.sentinels = append(d.sentinels, p.fields(&i))
	}
	return []*description{d}
}

func (g *ownGroup) counts() []any {
	p := g.observe()[0]
	return []any{"sentinel_voters", p.voters, "sentinel_live_voters", p.liveVoters}
}

// whyNoFailover asks more than Redis does: the primary's own vote would be lost with it, and an heir is needed too.
func (p *picture) whyNoFailover() error {
	survivors := p.liveVoters
	if p.primary.IsVoter && p.primary.IsLive {
		survivors--
	}
	switch {
	case p.CanFailOver:
		return nil
	case survivors < p.quorum() || !p.hasLeader:
		return p.noQuorum()
	}
	return errNoHeir
}

func (p *picture) noQuorum() error {
	return cmd.Errorf("NOQUORUM %d usable Sentinels. %s", p.liveVoters, strings.Join(p.problems, ". "))
}

func (g *ownGroup) failOver(ctx context.Context, name string) error {
	switch p := g.observe()[0]; {
	case p.primary == nil || p.primary.name != name:
		return errNoSuchName
	case p.isChanging() || !g.failingOver.TryLock():
		return errInProgress
	}
	defer g.failingOver.Unlock()
	switch err := g.Failover(ctx, "", false); {
	case err == nil:
		return nil
	case errors.Is(err, control.ErrNoHeir):
		return errNoHeir
	case errors.Is(err, control.ErrNoMajority):
		return g.observe()[0].noQuorum()
	default:
		return cmd.Error("ERR " + err.Error())
	}
}
