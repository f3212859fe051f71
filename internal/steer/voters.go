package steer

import (
	"cmp"
	"context"
	"slices"

	"redoubt/internal/config"
	"redoubt/internal/control"
)

// connectToVoter is connect, but goes on to a voter if one answers, since only those hear every node of a cluster.
func (o *Operator) connectToVoter(ctx context.Context) (*member, error) {
	m, err := o.connect(ctx)
	if err != nil {
		return nil, err
	}
	if self := m.view.Node(m.view.Self); m.view.IsCluster && self != nil && !self.IsVoter {
		if voter := o.findVoter(ctx, &m.view); voter != nil {
			m.close()
			return voter, nil
		}
	}
	return m, nil
}

// findVoter returns an informed one, or nil. It prefers the leader, which learns of a decision first.
// All are asked at once, so that those behind a firewall cost one timeout in all.
func (o *Operator) findVoter(ctx context.Context, known *control.View) *member {
	dialer, err := o.Dialer(statusTimeout)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var answers []chan *member
	for _, voter := range known.Nodes {
		if !voter.IsVoter {
			continue
		}
		answer, group := make(chan *member), known.Group
		answers = slices.Insert(answers, either(voter.ID == known.Leader, 0, len(answers)), answer)
		go func() {
			defer close(answer)
			m, err := o.greet(ctx, dialer, addressOf(voter.Node, dialer.TLS != nil))
			if err != nil {
				return
			}
			if m.view.Group == group && m.isInformed() { // through a tunnel, its address may be a stranger's
				select {
				case answer <- m:
					return
				case <-ctx.Done():
				}
			}
			m.close()
		}()
	}
	for _, answer := range answers {
		if m := <-answer; m != nil {
			return m
		}
	}
	return nil
}

// addressOf has the port for clients, who may differ from the peers in their use of TLS.
func addressOf(node control.Node, overTLS bool) string {
	endpoint, err := config.ParseEndpoint(node.Address)
	if err != nil {
		return node.Address
	}
	endpoint.Port = cmp.Or(either(overTLS, node.TLSPort, node.PlainPort), endpoint.Port)
	return endpoint.String()
}
