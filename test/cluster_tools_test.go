package test

import (
	"slices"
	"testing"

	"redoubt/test/harness"
)

const allCovered = "[OK] All 16384 slots covered."

func TestClusterIsManagedWithRedisCLI(t *testing.T) {
	for name, reference := range map[string]func(testing.TB) harness.Program{"7.2": harness.Redis, "8.8": harness.Redis8} {
		t.Run(name, func(t *testing.T) {
			awaitGroupPlace(t)
			n := newLoneNodes(t, 5, "--requirepass", "secret").use(reference(t)).start()
			n.login = []string{"-a", "secret"}
			first, added, replica := n.Members[0], n.Members[3], n.Members[4]
			n.manage(allCovered, append([]string{"create"}, n.Addrs()[:3]...)...)
			n.fillSlotZero()
			n.do(first, "FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('one', function() return 1 end)")
			n.manage("[OK] 30 keys in 3 ", "info", first.Addr())

			n.manage("New node added correctly", "add-node", added.Addr(), first.Addr())
			n.connect(added).Expect(":1", "FCALL", "one", "0")
			n.manage("New node added correctly", "add-node", replica.Addr(), first.Addr(), "--cluster-slave", "--cluster-master-id", n.id(added))
			n.do(replica, "CONFIG", "SET", "replica-priority", "0") // so that a stall changes no roles
			n.AwaitWhole()
			n.manage("Moving slot 4 ", "reshard", first.Addr(), "--cluster-from", n.id(first), "--cluster-to", n.id(added), "--cluster-slots", "5")
			n.expectSlotZero(added)
			n.AwaitWhole()
			n.manage(added.Addr()+": 30", "call", first.Addr(), "DBSIZE")

			n.manage("Moving 5 slots", "rebalance", first.Addr(), "--cluster-weight", n.id(added)+"=0", "--cluster-threshold", "0.001")
			n.expectSlotZero(n.Owner(0))
			for _, leaving := range []*harness.Member{replica, added} {
				n.AwaitWhole()
				n.manage("RESET SOFT", "del-node", first.Addr(), n.id(leaving))
				n.Members = slices.DeleteFunc(n.Members, func(member *harness.Member) bool { return member == leaving })
				if status := leaving.Status(); len(status.Nodes) != 1 || n.do(leaving, "DBSIZE").Int() != 0 {
					t.Errorf("a deleted node is not alone and empty: %+v", status)
				}
			}
			n.AwaitWhole()
			n.manage(allCovered, "check", first.Addr())
		})
	}
}

func TestClusterIsFixedWithRedisCLI(t *testing.T) {
	awaitGroupPlace(t)
	n := newLoneNodes(t, 2).start()
	a, b := n.Members[0], n.Members[1]
	n.meet(a, b)
	n.do(a, "CLUSTER", "ADDSLOTSRANGE", "0", "8000")
	n.do(b, "CLUSTER", "ADDSLOTSRANGE", "8001", "16383")
	n.fillSlotZero()
	for _, reference := range []harness.Program{harness.Redis(t), harness.Redis8(t)} {
		n.use(reference)
		// The tool gives the slot to the node that has the most keys.
		for _, moved := range []int{0, 5, 25, keysOfSlotZero} {
			from, to := a, b
			if n.Owner(0) == b {
				from, to = b, a
			}
			n.moveSomeOfSlotZero(to, moved)
			n.AwaitWhole()
			if n.manage("Fixing open slot 0", "fix", a.Addr()); moved == 5 {
				to = from
			}
			n.expectSlotZero(to)
		}
		n.do(a, "CLUSTER", "DELSLOTS", "1", "9000")
		n.AwaitWhole()
		n.manage("Covering slot 9000", "fix", a.Addr())
		n.AwaitWhole()
		n.manage(allCovered, "check", b.Addr())
	}
}

func TestClusterIsResetAndCreatedAgain(t *testing.T) {
	awaitGroupPlace(t)
	n := newLoneNodes(t, 6).use(harness.Redis(t)).start()
	for range 2 {
		n.manage(allCovered, slices.Concat([]string{"create"}, n.Addrs(), []string{"--cluster-replicas", "1"})...)
		n.AwaitWhole()
		if owner := n.Owner(0); len(n.Replicas(owner)) != 1 || n.do(owner, "DBSIZE").Int() != 0 {
			t.Fatalf("a new cluster is not as ordered:\n%s", n.do(owner, "CLUSTER", "NODES").Text)
		}
		n.fillSlotZero()
		n.do(n.Owner(0), "FLUSHALL")
		slices.Reverse(n.Members)
		for _, member := range n.Members {
			member.Connect().Do("FLUSHALL") // which a replica refuses
			n.do(member, "CLUSTER", "RESET", "HARD")
		}
	}
}
