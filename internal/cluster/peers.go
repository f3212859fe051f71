package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"

	cmd "redoubt/internal/command"
	"redoubt/internal/control"
	"redoubt/internal/engine"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
)

// request is the argument of GROUP ASK: a part of a command that only another node can do.
type request struct {
	Verb     verb                      `json:"verb"`
	Slots    hashslot.Set              `json:"slots,omitzero"`
	To       int                       `json:"to,omitempty"`
	Address  string                    `json:"address,omitempty"`
	From     string                    `json:"from,omitempty"`    // a group
	Primary  string                    `json:"primary,omitempty"` // its long ID
	Contacts map[control.NodeID]string `json:"contacts,omitempty"`

	// The asker's, where the group must be the same.
	Group  string `json:"group,omitempty"`
	Layout uint64 `json:"layout,omitempty"`
}

type verb string

const (
	introduceYourself verb = "introduce"
	joinMe            verb = "join"
	weighSlots        verb = "weigh"
	openSlot          verb = "open"
	yieldSlots        verb = "yield"
	claimSlots        verb = "claim"
	finishSlot        verb = "finish"
	lookForMembers    verb = "look"
	leaveCluster      verb = "leave"
	followPrimary     verb = "follow"
)

// ask decodes the answer into result, unless that is nil.
func (c *Cluster) ask(ctx context.Context, address string, r request, result any) error {
	encoded, _ := json.Marshal(r) // it has nothing that could fail
	var answer string
	var err error
	if address == c.Group.Address() {
		answer, err = c.answer(ctx, r)
	} else {
		answer, err = c.Group.Call(ctx, address, "ASK", string(encoded))
	}
	if err != nil || result == nil {
		return err
	}
	return json.Unmarshal([]byte(answer), result)
}

// askPrimary is ask for a shard's primary.
func (c *Cluster) askPrimary(ctx context.Context, shard int, r request, result any) error {
	var address string
	c.Group.With(func(s group.State) {
		address, r.Group, r.Layout = addressOfPrimary(s.Topology(), shard), s.Topology().Group, s.Topology().Layout
	})
	if address == "" {
		return fmt.Errorf("shard %d has no primary; see redoubt status", shard)
	}
	return c.ask(ctx, address, r, result)
}

func (c *Cluster) answerPeer(asked *cmd.Context) error {
	local, _ := engine.ClientOf(asked).LocalAddr().(*net.TCPAddr)
	return answered(func(c *Cluster, ctx context.Context, args []string) (string, error) {
		var r request
		if err := json.Unmarshal([]byte(args[0]), &r); err != nil {
			return "", fmt.Errorf("the request is damaged: %w", err)
		}
		if r.Verb == introduceYourself && local != nil && len(c.Group.View().Nodes) <= 1 {
			c.Group.ReachedAt(local.IP.String())
		}
		return c.answer(ctx, r)
	})(c, asked)
}

func (c *Cluster) answer(ctx context.Context, r request) (_ string, err error) {
	if r.Group != "" {
		err = c.Group.AwaitLayout(ctx, r.Group, r.Layout)
	}
	var result any
	switch {
	case err != nil:
	case r.Verb == introduceYourself:
		result, err = c.introduce(ctx)
	case r.Verb == joinMe:
		result, err = c.join(ctx, r.Address)
	case r.Verb == weighSlots:
		result, err = c.weigh(ctx)
	case r.Verb == openSlot && r.Slots.Len() == 1:
		err = c.open(ctx, r.Slots)
	case r.Verb == yieldSlots:
		err = c.yield(ctx, r.Slots, r.To)
	case r.Verb == claimSlots:
		err = c.claim(ctx, r.Slots)
	case r.Verb == finishSlot && r.Slots.Len() == 1:
		err = c.finish(ctx, control.OpenSlot{Slot: slices.Collect(r.Slots.All())[0], To: r.To})
	case r.Verb == lookForMembers:
		c.Group.LookFor(r.Contacts)
	case r.Verb == leaveCluster:
		result, err = c.defect(ctx, r.From, r.Address)
	case r.Verb == followPrimary:
		err = upToDate((*Cluster).replicate)(c, ctx, []string{r.Primary})
	default:
		err = errors.New("this node does not know the request")
	}
	encoded, _ := json.Marshal(result) // it has nothing that could fail
	return string(encoded), err
}
