package steer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/term"

	"redoubt/internal/config"
	"redoubt/internal/remote"
)

// An order is one change to the group.
type order struct {
	args []string // of GROUP
	// risk is set if acknowledged writes can be lost, and says how.
	risk    func(*member) string
	outcome string
}

// Failover has the primary hand over to the best replica.
func (o *Operator) Failover(ctx context.Context) error {
	return o.give(ctx, order{args: []string{"FAILOVER"}, outcome: "Failed over"})
}

// FailoverTo promotes a node. With force, it need not be in sync.
func (o *Operator) FailoverTo(ctx context.Context, node string, force bool) error {
	if node == "" {
		return errors.New("name the node to promote, with --to NODE")
	}
	failover := order{args: []string{"FAILOVER", "TO", node}, outcome: "Failed over"}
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
	return o.give(ctx, order{args: []string{"ADD", endpoint.String()}, outcome: "Added " + address})
}

// Remove takes a running node out of the group.
func (o *Operator) Remove(ctx context.Context, node string) error {
	return o.give(ctx, order{args: []string{"REMOVE", node}, outcome: "Removed " + node})
}

// DeclareDead takes a silent node out of the group.
func (o *Operator) DeclareDead(ctx context.Context, node string) error {
	return o.give(ctx, order{args: []string{"DEAD", node}, outcome: "Declared " + node + " dead"})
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
		for _, other := range m.view.Nodes {
			if other.IsLive && !other.Witness && compareLogs(other, *self) > 0 {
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
	if what.risk != nil {
		if err := o.confirm(what.risk(m)); err != nil {
			return err
		}
	}
	m.conn.Timeout = func() time.Duration { return orderTimeout }
	started := time.Now()
	_, err = m.conn.Do(append([]string{"GROUP"}, what.args...)...)
	took := time.Since(started)
	if _, isRefusal := errors.AsType[remote.Error](err); isRefusal {
		return errors.New(explain(err))
	} else if err != nil {
		return fmt.Errorf("%s did not reply (%s). The order may have been carried out; see redoubt status", m.address, explain(err))
	}
	_, err = fmt.Fprintf(o.Out, "%s in %v. %s\n", Printable(what.outcome), rounded(took), o.aftermath(ctx, m.address))
	return err
}

// aftermath connects afresh, since a node that changes its role closes its clients.
func (o *Operator) aftermath(ctx context.Context, address string) string {
	same := Operator{Servers: []string{address}, Access: o.Access}
	view, _, err := same.View(ctx)
	if err != nil {
		return "See redoubt status, as the server no longer answers: " + err.Error()
	}
	// A node that has just been removed no longer hears whether the primary serves, but knows which it is.
	if len(view.Shards) > 0 {
		if primary := view.Node(view.Shards[0].Primary); primary != nil && primary.IsLive {
			return fmt.Sprintf("The primary is %s.", Printable(primary.Address))
		}
	}
	return "See redoubt status for the primary."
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
