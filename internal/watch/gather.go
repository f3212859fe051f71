package watch

import (
	"cmp"
	"context"
	"errors"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/group"
)

// Each sentinel starts as a group of its own, and leaves whatever group it is in for a better one that a fellow is in.

const (
	gatherInterval = 100 * time.Millisecond
	meetTimeout    = 2 * time.Second
	// A group that has had no leader for this long has no majority.
	leaderPatience = 3 * time.Second
)

// standing is how good a group is.
type standing struct {
	Group     string `json:"group"`
	HasLeader bool   `json:"has_leader"`
	Members   int    `json:"members"`
}

// membership is this sentinel's place in its group.
type membership struct {
	node            control.NodeID
	topology        *control.Topology
	standing        standing
	joinedAt, ledAt time.Time
}

func (w *Watcher) noteMembership() {
	w.Group.With(func(s group.State) {
		if w.node, w.topology = s.Node.ID, s.Topology(); w.topology == nil {
			return
		}
		if w.topology.Group != w.standing.Group {
			w.joinedAt, w.ledAt = w.now, w.now
		}
		if w.standing = (standing{w.topology.Group, s.CanDecide() == nil, len(w.topology.Nodes)}); w.standing.HasLeader {
			w.ledAt = w.now
		}
	})
}

func (w *Watcher) isNewcomer() bool { return w.now.Sub(w.joinedAt) < opinionLife }

func (w *Watcher) keepGathering() {
	for signal(nil).await(w.ctx, gatherInterval) {
		var mustLeave bool
		var host config.Endpoint
		w.locked(func() { mustLeave, host = w.chooseGroup() })
		if err := w.regroup(mustLeave, host); err != nil && w.ctx.Err() == nil {
			w.Logger.Warn("Cannot join the other sentinels yet", "sentinel", host.String(), "cause", err)
			signal(nil).await(w.ctx, meetTimeout)
		}
	}
}

// chooseGroup returns a fellow whose group to join, if any.
func (w *Watcher) chooseGroup() (mustLeave bool, host config.Endpoint) {
	if w.topology == nil {
		return false, host
	}
	best, isStranded := w.standing, w.now.Sub(w.ledAt) > leaderPatience
	if isStranded {
		best.Members = 0
	}
	for address, f := range w.fellows {
		if w.isFresh(f) && f.HasLeader && f.Group != w.standing.Group && cmp.Or(cmp.Compare(f.Members, best.Members), cmp.Compare(f.Group, best.Group)) > 0 {
			best, host = f.standing, address
		}
	}
	if host != (config.Endpoint{}) {
		return w.standing.Members > 1, host
	}
	return isStranded && w.hasForgottenTheAbsent(), host
}

// hasForgottenTheAbsent reports that an operator has given up on the members that the group waits for, with SENTINEL RESET.
func (w *Watcher) hasForgottenTheAbsent() bool {
	var absent, forgotten int
	for _, node := range w.topology.Nodes {
		address, _ := config.ParseEndpoint(node.Address) // the group admits no other kind
		if f := w.fellows[address]; node.ID != w.node && f == nil {
			forgotten++
		} else if node.ID != w.node && !w.isFresh(f) {
			absent++
		}
	}
	return absent == 0 && forgotten > 0
}

func (w *Watcher) regroup(mustLeave bool, host config.Endpoint) error {
	ctx, cancel := context.WithTimeout(w.ctx, meetTimeout)
	defer cancel()
	if mustLeave {
		if err := w.Group.Reset(ctx, group.NewNodeID()); err != nil {
			return err
		}
	}
	if host == (config.Endpoint{}) {
		return nil
	}
	var own string
	w.Group.With(func(s group.State) { own = s.Topology().Group })
	if hasJoined, err := w.Group.Meet(ctx, own, host.String(), false); !hasJoined && !errors.Is(err, control.ErrNotAlone) {
		return err
	}
	return nil
}
