package intake

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"redoubt/internal/control"
	"redoubt/internal/hashslot"
)

// node is a server of a source or of the target. Outside a cluster the primary has every slot.
type node struct {
	id, address string
	primaryID   string // of a cluster's replica
	slots       hashslot.Set
	hasOpenSlot bool // which a node says only of itself
}

// layout is the nodes, in the order of their addresses.
type layout []node

func (l layout) primaries() layout {
	return slices.DeleteFunc(slices.Clone(l), func(n node) bool { return n.slots.IsEmpty() })
}

// expectEverySlot keeps a part of the data from passing for all of it.
func (l layout) expectEverySlot() error {
	missing := hashslot.Every()
	for _, n := range l {
		missing = missing.Without(n.slots)
	}
	if !missing.IsEmpty() {
		return fmt.Errorf("no primary serves the slots %.100s", missing.String())
	}
	return nil
}

func (c *connection) isInCluster() (bool, error) {
	info, err := c.Info("cluster")
	return info.Int("cluster_enabled") == 1, err
}

// clusterLayout asks the node at an address.
func (c *connection) clusterLayout(address string) (layout, error) {
	text, err := c.Do("CLUSTER", "NODES")
	if err != nil {
		return nil, err
	}
	askedHost, _, _ := net.SplitHostPort(address)
	return parseClusterNodes(text, askedHost, c.isOverTLS)
}

// parseClusterNodes can prefer the nodes' announced names, which are what their certificates have.
func parseClusterNodes(text, askedHost string, prefersNames bool) (nodes layout, err error) {
	const addressField, primaryField, firstSlotField = 1, 3, 8
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < firstSlotField || !strings.Contains(fields[addressField], ":") {
			return nil, fmt.Errorf("CLUSTER NODES has the line %.200q", line)
		}
		address, rest, _ := strings.Cut(fields[addressField], "@")
		colon := strings.LastIndex(address, ":")
		host, port := strings.Trim(address[:max(colon, 0)], "[]"), address[colon+1:]
		if extras := strings.Split(rest, ","); prefersNames && len(extras) > 1 && extras[1] != "" {
			host = extras[1]
		} else if host == "" { // a node that has met no other does not know its own
			host = askedHost
		}
		n := node{id: fields[0], address: net.JoinHostPort(host, port), primaryID: fields[primaryField]}
		spans := slices.DeleteFunc(fields[firstSlotField:], func(span string) bool { return span[0] == '[' })
		n.hasOpenSlot = len(spans) < len(fields)-firstSlotField
		if err := n.slots.UnmarshalText([]byte(strings.Join(spans, ","))); err != nil {
			return nil, fmt.Errorf("CLUSTER NODES has the line %.200q: %w", line, err)
		}
		nodes = append(nodes, n)
	}
	slices.SortFunc(nodes, func(a, b node) int { return strings.Compare(a.address, b.address) })
	return nodes, nil
}

// groupLayout takes a server that is in no group for a group of one.
func (c *connection) groupLayout(address string) (nodes layout, err error) {
	encoded, err := c.Do("GROUP", "STATUS")
	if hasCode(err, "ERR unknown command", "ERR This server is not in a group") {
		return layout{{address: address, slots: hashslot.Every()}}, nil
	}
	var view control.View
	if err == nil {
		err = json.Unmarshal([]byte(encoded), &view)
	}
	if err != nil {
		return nil, err
	} else if len(view.Shards) == 0 {
		return nil, errors.New("it has not joined its group")
	}
	for _, member := range view.Nodes {
		n := node{address: member.Address}
		if member.ID == view.Shards[0].Primary {
			n.slots = hashslot.Every()
		}
		if !member.Witness {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}
