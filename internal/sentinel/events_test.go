package sentinel

import (
	"slices"
	"testing"

	"redoubt/internal/control"
)

// pictureWith is two servers and a sentinel as the last sees them, after a change.
func pictureWith(hasLostPrimary bool, change func(*control.View)) *picture {
	view := control.View{Self: 3, Leader: 3, Shards: []control.ShardView{{Epoch: 1, Primary: 1, IsServing: true, CanFailOver: true}}}
	for _, node := range []control.Node{{ID: 1, Address: "a:1"}, {ID: 2, Address: "[::1]:2"}, {ID: 3, Address: "c:3", SentinelAddress: "c:3", Witness: true}} {
		view.Nodes = append(view.Nodes, control.NodeView{Node: node, IsVoter: true, IsLive: true, IsInSync: !node.Witness})
	}
	change(&view)
	return depict(view, func(int) bool { return hasLostPrimary }, "m")[0]
}

func TestEvents(t *testing.T) {
	silencePrimary := func(v *control.View) { v.Nodes[0].IsLive = false }
	promote := func(v *control.View) { v.Shards[0].Epoch, v.Shards[0].Primary = 2, 2 }
	whole, lost := pictureWith(false, func(*control.View) {}), pictureWith(true, silencePrimary)
	replaced := pictureWith(false, func(v *control.View) { silencePrimary(v); promote(v) })
	fall := []string{"+sdown master m a 1", "+odown master m a 1 #quorum 2/2"}
	handOver := []string{"+new-epoch 2", "+failover-end master m a 1", "+switch-master m a 1 ::1 2", "+slave slave a:1 a 1 @ m ::1 2"}
	stillDown := []string{"+sdown slave a:1 a 1 @ m ::1 2"}

	for _, c := range []struct {
		name       string
		last, next *picture
		want       []string
	}{
		{"no change", whole, whole, nil},
		{"the first primary", depict(control.View{}, nil, "m")[0], whole, []string{"+monitor master m a 1 quorum 2", "+slave slave [::1]:2 ::1 2 @ m a 1"}},
		{"silent to this node alone", whole, pictureWith(false, silencePrimary), fall[:1]},
		{"silent to all", whole, lost, fall},
		{"back", lost, whole, []string{"-sdown master m a 1", "-odown master m a 1"}},
		{"replaced", lost, replaced, slices.Concat(handOver, stillDown)},
		{"replaced between two looks", whole, replaced, slices.Concat(fall, handOver, stillDown)},
		{"handed over", whole, pictureWith(false, promote), handOver},
		{"moved", whole, pictureWith(false, func(v *control.View) { v.Nodes[0].Address = "b:1" }),
			[]string{"+switch-master m a 1 b 1", "+slave slave [::1]:2 ::1 2 @ m b 1"}},
		{"a new sentinel", whole, pictureWith(false, func(v *control.View) { v.Nodes[0].SentinelAddress = "a:9" }),
			[]string{"+sentinel sentinel " + control.NodeID(1).Long() + " a 9 @ m a 1"}},
	} {
		var got []string
		for _, e := range eventsBetween(c.last, c.next) {
			got = append(got, e.channel+" "+e.text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}
