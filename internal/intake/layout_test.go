package intake

import (
	"fmt"
	"testing"
)

func TestClusterNodesInEveryForm(t *testing.T) {
	const text = `a :7000@17000 myself,master - 0 0 1 connected 0-99 200 [200->-b]
b 2001:db8::1:7001@17001,db2.example,shard-id=x master - 0 0 2 connected 100-199
c 10.0.0.3:7002 slave b 0 0 2 connected
`
	for prefersNames, want := range map[bool]string{
		false: "10.0.0.3:7002 b  false;[2001:db8::1]:7001 - 100-199 false;asked:7000 - 0-99,200 true;",
		true:  "10.0.0.3:7002 b  false;asked:7000 - 0-99,200 true;db2.example:7001 - 100-199 false;",
	} {
		nodes, err := parseClusterNodes(text, "asked", prefersNames)
		got := ""
		for _, n := range nodes {
			got += fmt.Sprintf("%s %s %v %t;", n.address, n.primaryID, n.slots, n.hasOpenSlot)
		}
		if got != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
		if err := nodes.expectEverySlot(); err == nil || err.Error() != "no primary serves the slots 201-16383" {
			t.Errorf("got %v", err)
		}
	}
	for _, line := range []string{"a", "a b c d e f g h", "a :1 master - 0 0 1 connected 99999"} {
		if _, err := parseClusterNodes(line, "asked", false); err == nil {
			t.Errorf("%q is accepted", line)
		}
	}
}
