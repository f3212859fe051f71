package steer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"redoubt/internal/control"
)

const (
	recentEvents  = 5
	shortIDDigits = 8
)

// Format says how to print a status.
type Format struct{ JSON, AllEvents bool }

// Status prints the state of the group.
func (o *Operator) Status(ctx context.Context, format Format) (Health, error) {
	view, address, err := o.View(ctx)
	if err != nil {
		return NotServing, err
	}
	health := HealthOf(view)
	if format.JSON {
		encoder := json.NewEncoder(o.Out)
		encoder.SetIndent("", "  ")
		return health, encoder.Encode(struct {
			Health string `json:"health"`
			Server string `json:"server"`
			control.View
		}{health.String(), address, view})
	}
	if !format.AllEvents {
		view.Events = view.Events[max(0, len(view.Events)-recentEvents):]
	}
	_, err = io.WriteString(o.Out, describe(view, address))
	return health, err
}

func describe(view control.View, address string) string {
	var page strings.Builder
	if len(view.Nodes) > 0 {
		page.WriteString(nodeTable(view) + "\n")
	}
	fmt.Fprintf(&page, "The group is %s, as %s sees it.\n", HealthOf(view), address)
	for index, shard := range view.Shards {
		fmt.Fprintf(&page, "Shard %d %s, in epoch %d, and %s fail over.\n", index,
			either(shard.IsServing, "serves", "does not serve"), shard.Epoch, either(shard.CanFailOver, "could", "could not"))
	}
	if len(view.Problems) > 0 {
		page.WriteString("\nProblems:\n")
	}
	for _, problem := range view.Problems {
		fmt.Fprintf(&page, "  %s\n", Printable(problem))
	}
	if len(view.Events) > 0 {
		page.WriteString("\nEvents:\n")
	}
	for _, event := range view.Events {
		fmt.Fprintf(&page, "  %s  %s\n", event.At.Local().Format(time.DateTime), Printable(event.Text))
	}
	return page.String()
}

func nodeTable(view control.View) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { _, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) } // it writes to memory
	row("NODE", "ID", "ROLE", "IN SYNC", "VOTER", "LAG BYTES", "LAST HEARD")
	for _, node := range slices.SortedFunc(slices.Values(view.Nodes), func(a, b control.NodeView) int { return cmp.Compare(a.Address, b.Address) }) {
		row(Printable(node.Address), node.ID.String()[:shortIDDigits], roleOf(view, node),
			either(node.Witness, "-", either(node.IsInSync, "yes", "no")), either(node.IsVoter, "yes", "no"),
			lagOf(view, node), lastHeard(view, node))
	}
	_ = table.Flush()
	return text.String()
}

func isPrimary(view control.View, node control.NodeView) bool {
	return slices.ContainsFunc(view.Shards, func(s control.ShardView) bool { return s.Primary == node.ID })
}

func roleOf(view control.View, node control.NodeView) string {
	role := either(node.Witness, "witness", either(isPrimary(view, node), "primary", "replica"))
	switch {
	case !node.IsLive:
		return role + " (silent)"
	case node.Loading:
		return role + " (loading)"
	}
	return role
}

// lagOf measures from the newest log in reach, which is the primary's unless that is gone.
func lagOf(view control.View, node control.NodeView) string {
	if node.Witness || !node.IsLive || node.Loading {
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

func lastHeard(view control.View, node control.NodeView) string {
	return either(node.ID == view.Self, "now", rounded(node.Silence).String()+" ago")
}

func rounded(d time.Duration) time.Duration {
	return d.Round(either(d < 10*time.Second, time.Millisecond, time.Second))
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// Printable keeps a server's text from moving the cursor or starting a line of its own.
func Printable(text string) string {
	return strings.Map(func(r rune) rune { return either(unicode.IsPrint(r), r, unicode.ReplacementChar) }, text)
}
