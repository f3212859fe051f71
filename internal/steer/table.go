package steer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"redoubt/internal/control"
)

const shortIDDigits = 8

func nodeTable(view *control.View, nodes []control.NodeView) string {
	type node = control.NodeView
	slots := view.SlotCounts()
	columns := []struct {
		title   string
		isShown bool
		cell    func(node) string
	}{
		{"NODE", true, func(n node) string { return n.Address }},
		{"ID", true, func(n node) string { return n.ID.String()[:shortIDDigits] }},
		{"SHARD", view.IsCluster, func(n node) string { return either(isCopy(view, n), strconv.Itoa(n.Shard), "-") }},
		{"SLOTS", view.IsCluster, func(n node) string { return either(isCopy(view, n), strconv.Itoa(slots[n.Shard]), "-") }},
		{"ZONE", slices.ContainsFunc(view.Nodes, func(n node) bool { return n.Zone != "" }), func(n node) string { return cmp.Or(n.Zone, "-") }},
		{"ROLE", true, func(n node) string { return roleOf(view, n) }},
		{"IN SYNC", true, func(n node) string { return either(isCopy(view, n), either(n.IsInSync, "yes", "no"), "-") }},
		{"VOTER", true, func(n node) string { return either(n.IsVoter, "yes", "no") }},
		{"LAG BYTES", true, func(n node) string { return lagOf(view, n) }},
		{"LAST HEARD", true, func(n node) string { return lastHeard(view, n) }},
	}
	rows := make([][]string, 1+len(nodes))
	nodes = slices.SortedFunc(slices.Values(nodes), func(a, b node) int {
		return cmp.Or(cmp.Compare(rankOf(view, a), rankOf(view, b)), cmp.Compare(a.Address, b.Address))
	})
	for _, column := range columns {
		if column.isShown {
			rows[0] = append(rows[0], column.title)
			for i, n := range nodes {
				rows[1+i] = append(rows[1+i], Printable(column.cell(n)))
			}
		}
	}
	return aligned(rows)
}

func watchedTable(view *control.View) string {
	rows := [][]string{{"NAME", "PRIMARY", "EPOCH", "REPLICAS", "SENTINELS", "SERVING", "CAN FAIL OVER"}}
	for _, w := range view.Watched {
		rows = append(rows, []string{Printable(w.Name), Printable(w.Primary), fmt.Sprint(w.Epoch), fmt.Sprint(w.Replicas), fmt.Sprint(w.Sentinels),
			either(w.IsServing, "yes", "no"), either(w.CanFailOver, "yes", "no")})
	}
	return aligned(rows)
}

func aligned(rows [][]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // it writes to memory
	}
	_ = table.Flush()
	return text.String()
}

// rankOf lists a cluster by shard, each from its primary, and then the rest.
func rankOf(view *control.View, node control.NodeView) int {
	if !view.IsCluster || !isCopy(view, node) {
		return 2 * len(view.Shards)
	}
	return 2*node.Shard + either(isPrimary(view, node), 0, 1)
}

func isPrimary(view *control.View, node control.NodeView) bool {
	return view.Shards[node.Shard].Primary == node.ID
}

// isHearsay is true of a node of which the one that was asked knows only what a voter says.
func isHearsay(view *control.View, node control.NodeView) bool {
	return view.IsCluster && !node.IsHeard
}

func roleOf(view *control.View, node control.NodeView) string {
	role := either(node.Witness, "witness", either(isCopy(view, node), either(isPrimary(view, node), "primary", "replica"), "spare"))
	switch {
	case !node.IsLive:
		return role + " (silent)"
	case node.Loading:
		return role + " (loading)"
	}
	return role
}

// lagOf measures from the newest log in reach, which is the primary's unless that is gone.
func lagOf(view *control.View, node control.NodeView) string {
	if !isCopy(view, node) || !node.IsLive || node.Loading || isHearsay(view, node) {
		return "-"
	}
	newest := node
	for _, other := range view.Nodes {
		if !other.IsLive || other.Witness || other.Shard != node.Shard {
			continue
		}
		if isPrimary(view, other) {
			newest = other
			break
		}
		if compareLogs(other, newest) > 0 {
			newest = other
		}
	}
	// The figures are of different moments, so a replica may seem to be ahead.
	return strconv.FormatInt(max(0, newest.LogEnd-node.LogEnd), 10)
}

func compareLogs(a, b control.NodeView) int {
	return cmp.Or(cmp.Compare(a.LogEpoch, b.LogEpoch), cmp.Compare(a.LogEnd, b.LogEnd))
}

func lastHeard(view *control.View, node control.NodeView) string {
	if isHearsay(view, node) {
		return "-"
	}
	return either(node.ID == view.Self, "now", rounded(node.Silence).String()+" ago")
}
