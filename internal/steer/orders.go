package steer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"

	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/hashslot"
)

// An order is one change to the group.
type order struct {
	args []string // of GROUP
	// check may refuse it in the words of the command line.
	check func(*control.View) error
	// risk is set if acknowledged writes can be lost, and says how.
	risk    func(*member) string
	outcome string
	// node or shard is what a cluster is asked about afterwards.
	node  string
	shard *int
}

// Failover has the primary hand over to the best replica.
func (o *Operator) Failover(ctx context.Context) error {
	return o.give(ctx, order{args: []string{"FAILOVER"}, outcome: "Failed over", check: func(view *control.View) error {
		if shards := shardsInUse(view); len(shards) > 1 {
			return fmt.Errorf("the cluster has %d shards: say which with --shard N, or name the node to promote with --to NODE", len(shards))
		}
		return nil
	}})
}

// FailoverShard is Failover in a cluster.
func (o *Operator) FailoverShard(ctx context.Context, shard int) error {
	return o.give(ctx, order{args: []string{"FAILOVER", "SHARD", strconv.Itoa(shard)}, outcome: "Failed over", shard: &shard,
		check: func(view *control.View) error {
			if len(view.Shards) > 0 && !slices.Contains(shardsInUse(view), shard) {
				return fmt.Errorf("there is no shard %d; see redoubt status", shard)
			}
			return nil
		}})
}

// FailoverTo promotes a node. With force, it need not be in sync.
func (o *Operator) FailoverTo(ctx context.Context, node string, force bool) error {
	if node == "" {
		return errors.New("name the node to promote, with --to NODE")
	}
	failover := order{args: []string{"FAILOVER", "TO", node}, outcome: "Failed over", node: node}
	if force {
		failover.args, failover.outcome = append(failover.args, "FORCE"), "Failed over by force"
		failover.risk = func(*member) string {
			return fmt.Sprintf("This makes %s the primary even if it is not in sync.", Printable(node))
		}
	}
	return o.give(ctx, failover)
}

// Add waits for the node at an address to join, and lifts a ban on it.
func (o *Operator) Add(ctx context.Context, address string) error {
	endpoint, err := config.ParseEndpoint(address)
	if err != nil {
		return err
	}
	return o.give(ctx, order{args: []string{"ADD", endpoint.String()}, outcome: "Added " + address, node: endpoint.String()})
}

// Remove takes a running node out of the group.
func (o *Operator) Remove(ctx context.Context, node string) error {
	return o.give(ctx, order{args: []string{"REMOVE", node}, outcome: "Removed " + node, node: node})
}

// DeclareDead takes a silent node out of the group.
func (o *Operator) DeclareDead(ctx context.Context, node string) error {
	return o.give(ctx, order{args: []string{"DEAD", node}, outcome: "Declared " + node + " dead", node: node})
}

// Refound makes the one server the only member of a new group.
func (o *Operator) Refound(ctx context.Context) error {
	if len(o.Servers) != 1 {
		return fmt.Errorf("refound acts on one survivor, but --server names %d", len(o.Servers))
	}
	return o.give(ctx, order{args: []string{"REFOUND"}, outcome: "Founded the group anew", risk: refoundingRisk})
}

func refoundingRisk(m *member) string {
	risk := fmt.Sprintf("This makes %s the only member of a new group. The other nodes must be gone for good, "+
		"or there will be two primaries.", m.address)
	if self := m.view.Node(m.view.Self); self != nil {
		if owned := m.view.SlotCounts()[self.Shard]; m.view.IsCluster && owned < hashslot.Count {
			risk += fmt.Sprintf(" It keeps only the %d slots of its own shard: the keys of all other shards are left out.", owned)
		}
		for _, other := range m.view.Nodes {
			if other.IsLive && !other.Witness && other.Shard == self.Shard && compareLogs(other, *self) > 0 {
				risk += fmt.Sprintf(" %s is in reach and has newer data.", Printable(other.Address))
			}
		}
	}
	return risk
}

func (o *Operator) give(ctx context.Context, what order) error {
	m, err := o.connect(ctx)
	if err != nil {
		return err
	}
	defer m.close()
	if what.check != nil {
		if err := what.check(&m.view); err != nil {
			return err
		}
	}
	if what.risk != nil {
		if err := o.confirm(what.risk(m)); err != nil {
			return err
		}
	}
	started := time.Now()
	_, err = m.order(what.args...)
	took := time.Since(started)
	if isRefusal(err) {
		return errors.New(explain(err))
	} else if err != nil {
		return fmt.Errorf("%s did not reply (%s). The order may have been carried out; see redoubt status", m.address, explain(err))
	}
	_, err = fmt.Fprintln(o.Out, Printable(fmt.Sprintf("%s in %v. %s", what.outcome, rounded(took), o.aftermath(ctx, m, what))))
	return err
}

// aftermath connects afresh, since a node that changes its role closes its clients.
func (o *Operator) aftermath(ctx context.Context, asked *member, what order) string {
	same := Operator{Servers: []string{asked.address}, Access: o.Access}
	view, _, err := same.View(ctx)
	if err != nil {
		return "See redoubt status, as the server no longer answers: " + err.Error()
	}
	shard, inUse := 0, shardsInUse(&view)
	switch node := cmp.Or(findNode(&view, what.node), findNode(&asked.view, what.node)); {
	case what.shard != nil:
		shard = *what.shard
	case node != nil && view.IsCluster && (node.Witness || !slices.Contains(inUse, node.Shard)):
		return fmt.Sprintf("It %s a %s.", either(view.Node(node.ID) == nil, "was", "is"), either(node.Witness, "witness", "spare"))
	case node != nil:
		shard = node.Shard
	case len(inUse) > 0:
		shard = inUse[0]
	}
	// A node that has just been removed no longer hears whether the primary serves, but knows which it is.
	ofShard := either(view.IsCluster, fmt.Sprint(" of shard ", shard), "")
	if slices.Contains(inUse, shard) {
		if primary := view.Node(view.Shards[shard].Head); primary != nil && primary.IsLive {
			return fmt.Sprintf("The primary%s is %s.", ofShard, primary.Address)
		}
	}
	return fmt.Sprintf("See redoubt status for the primary%s.", ofShard)
}

// findNode need not look for a second match, since a member has accepted the name.
func findNode(view *control.View, name string) *control.NodeView {
	for i, node := range view.Nodes {
		if name != "" && (strings.EqualFold(node.Address, name) || strings.HasPrefix(node.ID.Long(), name)) {
			return &view.Nodes[i]
		}
	}
	return nil
}

func (o *Operator) confirm(risk string) error {
	if _, err := fmt.Fprintln(o.Prompts, risk, "Acknowledged writes that it lacks will be lost."); err != nil || o.AcceptsLoss {
		return err
	}
	if !term.IsTerminal(int(o.In.Fd())) {
		return errors.New("nothing was done: there is no terminal to ask on, so confirm with --yes")
	}
	if _, err := fmt.Fprint(o.Prompts, "Type yes to go on: "); err != nil {
		return err
	}
	if answer, _ := bufio.NewReader(o.In).ReadString('\n'); !strings.EqualFold(strings.TrimSpace(answer), "yes") {
		return errors.New("nothing was done")
	}
	return nil
}
