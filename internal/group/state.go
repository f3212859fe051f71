package group

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"redoubt/internal/control"
	"redoubt/internal/remote"
	"redoubt/internal/uptime"
)

const (
	operationTimeout = 10 * time.Second
	electionPatience = time.Second // before the want of a leader is taken for the want of a majority
	// slowElectionPatience is for when a majority is heard, and may only be short of CPU or disk.
	slowElectionPatience = 8 * time.Second
)

var errUndecided = errors.New("the group has not decided in time, and may yet; see redoubt status")

// State is the machine, and how far the data has followed it. It is valid while the function that is given it runs, which must not wait.
type State struct {
	*control.Machine
	carried control.Duty
}

// HasItsShard is false while the data is still that of a shard which the node has left.
func (s State) HasItsShard() bool { return s.carried.Self == s.Duty().Self }

// Serves reports that the node is the primary, and that its data has begun the epoch.
func (s State) Serves() bool { return s.carried.Role == control.Lead && s.carried.Epoch == s.Leads() }

// HasLease reports that it serves, and that no other node can have taken its place.
func (s State) HasLease() bool { return s.Serves() && s.Gate().LeaseUntil > uptime.Now() }

// Follows reports that the data follows the shard's primary.
func (s State) Follows() bool { return s.carried.Role == control.Follow && s.HasItsShard() }

// With calls use, unless the node has stopped.
func (g *Group) With(use func(State)) {
	g.tell(func(time.Duration) { use(State{g.machine, g.carried}) })
}

// Until calls step, at each tick and each change, until that is done or fails. It gives up after some seconds.
func (g *Group) Until(ctx context.Context, step func(State) (done bool, err error)) error {
	return g.until(ctx, operationTimeout, func(*control.Topology) (bool, error) { return step(State{g.machine, g.carried}) })
}

// until calls step with the machine locked.
func (g *Group) until(ctx context.Context, timeout time.Duration, step func(*control.Topology) (done bool, err error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errUndecided)
	defer cancel()
	for ticks, ledAt := time.Tick(control.TickInterval), time.Now(); ; {
		changed, done, err, patience := g.Changed(), false, g.Err(), electionPatience
		g.tell(func(time.Duration) {
			if err = control.ErrNoGroup; g.topology != nil {
				if done, err = step(g.topology); err != nil && g.machine.HearsMajority() {
					patience = slowElectionPatience
				}
			} else if len(g.machine.Seeds) == 0 {
				err = nil // it is about to found its own
			}
		})
		if !errors.Is(err, control.ErrNoMajority) {
			ledAt = time.Now()
		} else if time.Since(ledAt) < patience {
			err = nil
		}
		if done || err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// relay leaves an order to a voter, if this node does not hear all whom it may concern.
func (g *Group) relay(ctx context.Context, order ...string) (isRelayed bool, err error) {
	var deputy string
	if g.With(func(s State) { deputy = s.Deputy() }); deputy == "" {
		return false, nil
	}
	_, err = g.Call(ctx, deputy, order...)
	return true, err
}

// Call sends GROUP with these arguments to another node, and returns its reply or its refusal.
func (g *Group) Call(ctx context.Context, address string, args ...string) (reply string, err error) {
	conn, err := g.Dial(ctx, address)
	if err != nil {
		return "", fmt.Errorf("cannot talk to %s: %w", address, err)
	}
	defer conn.Close() //nolint:errcheck // the reply has come, or will not
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	conn.Timeout = func() time.Duration { return 6 * operationTimeout }
	reply, err = conn.Do(append([]string{"GROUP"}, args...)...)
	if refusal, isRefusal := errors.AsType[remote.Error](err); isRefusal {
		return "", errors.New(strings.TrimPrefix(string(refusal), "ERR "))
	} else if err != nil {
		return "", fmt.Errorf("%s has not replied: %w", address, err)
	}
	return reply, nil
}
