package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"

	cmd "redoubt/internal/command"
	"redoubt/internal/control"
	"redoubt/internal/engine"
	"redoubt/internal/group"
	"redoubt/internal/hashslot"
	"redoubt/internal/numeric"
)

func parseSlot(text string) (int, error) {
	slot, ok := numeric.ParseInt([]byte(text))
	if !ok || slot < 0 || slot >= hashslot.Count {
		return 0, refusal("Invalid or out of range slot")
	}
	return int(slot), nil
}

// runs are the arguments of ADDSLOTS and its like.
type runs struct {
	args   []string
	perRun int
}

type slotsOrder func(c *Cluster, ctx context.Context, named runs) error

func listed(work slotsOrder) order {
	return func(c *Cluster, ctx context.Context, args []string) error { return work(c, ctx, runs{args, 1}) }
}

func ranged(work slotsOrder) order {
	return func(c *Cluster, ctx context.Context, args []string) error { return work(c, ctx, runs{args, 2}) }
}

// collect returns slots that are all free, or all not, or else the complaint that Redis would come to first.
func (r runs) collect(t *control.Topology, mustBeFree bool) (slots hashslot.Set, err error) {
	for i := 0; r.perRun == 1 && i < len(r.args); i++ {
		if _, err := parseSlot(r.args[i]); err != nil {
			return slots, err
		}
	}
	for run := range slices.Chunk(r.args, r.perRun) {
		first, err := parseSlot(run[0])
		if err != nil {
			return slots, err
		}
		last, err := parseSlot(run[len(run)-1])
		if err != nil {
			return slots, err
		} else if first > last {
			return slots, refusal("start slot number %d is greater than end slot number %d", first, last)
		}
		for slot := first; slot <= last; slot++ {
			switch free := isFree(t, slot); {
			case mustBeFree && !free:
				return slots, errBusy(slot)
			case free && !mustBeFree:
				return slots, refusal("Slot %d is already unassigned", slot)
			case slots.Has(slot):
				return slots, refusal("Slot %d specified multiple times", slot)
			}
			slots.Add(slot)
		}
	}
	return slots, nil
}

func errBusy(slot int) error { return refusal("Slot %d is already busy", slot) }

// isFree takes in the slots of a shard that has no node left.
func isFree(t *control.Topology, slot int) bool {
	owner := t.OwnerOf(slot)
	return owner == control.NoShard || len(t.CopiesOf(owner)) == 0
}

// standing returns the topology, which never changes, and the shard that this node is the head of, or NoShard.
func (c *Cluster) standing(ctx context.Context) (t *control.Topology, headed int, err error) {
	headed = control.NoShard
	err = c.Group.Until(ctx, func(s group.State) (bool, error) {
		if t = s.Topology(); t.Node(s.Node.ID) != nil && isHead(t, &s.Node) {
			headed = s.Node.Shard
		}
		return true, nil
	})
	return t, headed, err
}

func (c *Cluster) addSlots(ctx context.Context, named runs) error {
	t, _, err := c.standing(ctx)
	if err != nil {
		return err
	}
	slots, err := named.collect(t, true)
	if err != nil {
		return err
	}
	return c.claim(ctx, slots)
}

// claim gives this primary slots that are free.
func (c *Cluster) claim(ctx context.Context, slots hashslot.Set) error {
	return c.acquire(ctx, slots, func(s group.State) (isDone bool, err error) {
		t := s.Topology()
		if t.Node(s.Node.ID) == nil || !isHead(t, &s.Node) {
			return false, errors.New("only a primary can be given slots")
		} else if slots.Without(t.SlotsOf(s.Node.Shard)).IsEmpty() {
			return true, nil
		}
		for slot := range slots.All() {
			if !isFree(t, slot) {
				return false, errBusy(slot)
			}
		}
		return false, nil
	}, func(s group.State) error { return s.Assign(slots, s.Node.Shard) })
}

// deleteSlots leaves another shard the slots in which it has keys. In Redis too, an owner's word soon prevails.
func (c *Cluster) deleteSlots(ctx context.Context, named runs) error {
	t, own, err := c.standing(ctx)
	if err != nil {
		return err
	}
	slots, err := named.collect(t, false)
	if err != nil {
		return err
	}
	owners := make(map[int]bool)
	for slot := range slots.All() {
		owners[t.OwnerOf(slot)] = true
	}
	for _, owner := range slices.Sorted(maps.Keys(owners)) {
		if err := c.disown(ctx, t, owner, t.SlotsOf(owner).Within(slots)); err != nil && (owner == own || !isForHoldingKeys(err)) {
			return err
		}
	}
	return nil
}

func (c *Cluster) disown(ctx context.Context, t *control.Topology, owner int, slots hashslot.Set) error {
	for _, open := range t.Open {
		if slots.Has(open.Slot) {
			return errBeingMoved(open.Slot)
		}
	}
	return c.haveYield(ctx, owner, slots, control.NoShard)
}

func (c *Cluster) flushSlots(ctx context.Context, _ []string) error {
	t, own, err := c.standing(ctx)
	if err != nil || t.SlotsOf(own).IsEmpty() {
		return err
	} else if c.countKeys(t.SlotsOf(own)) > 0 {
		return refusal("DB must be empty to perform CLUSTER FLUSHSLOTS.")
	}
	return c.disown(ctx, t, own, t.SlotsOf(own))
}

// offer is a transaction's DELSLOTS of one slot. With an ADDSLOTS after it, that is
// how redis-cli --cluster fix makes a node the owner, whoever was. Here the keys go along.
type offer struct {
	client engine.Client
	slot   string
}

func offerIn(request *cmd.Context) *offer {
	if client := engine.ClientOf(request); !client.MayBlock() && len(request.Args) == 3 {
		return &offer{client, string(request.Args[2])}
	}
	return nil
}

func deleteOrOfferSlot(c *Cluster, request *cmd.Context) error {
	c.offered.Store(offerIn(request))
	return ordered(upToDate(listed((*Cluster).deleteSlots)))(c, request)
}

func addOrTakeSlot(c *Cluster, request *cmd.Context) error {
	work := listed((*Cluster).addSlots)
	if offered, wanted := c.offered.Swap(nil), offerIn(request); offered != nil && wanted != nil && *offered == *wanted {
		work = func(c *Cluster, ctx context.Context, args []string) error {
			return c.setSlot(ctx, []string{args[0], "node", c.Group.View().Self.Long()})
		}
	}
	return ordered(upToDate(work))(c, request)
}
