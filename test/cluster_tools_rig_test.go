package test

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// loneNodes are started with only cluster-enabled, for an operator to make a cluster of.
type loneNodes struct {
	*harness.Cluster
	t     *testing.T
	tool  string
	login []string // the tool's options
}

func newLoneNodes(t *testing.T, count int, flags ...string) *loneNodes {
	t.Helper()
	n := &loneNodes{Cluster: harness.NewCluster(t, 0, 0, flags...), t: t}
	for range count {
		n.NewMember()
	}
	return n
}

func (n *loneNodes) start() *loneNodes {
	n.t.Helper()
	for _, member := range n.Members {
		member.Start()
	}
	return n
}

// use chooses the redis-cli that came with a server.
func (n *loneNodes) use(reference harness.Program) *loneNodes {
	path, err := filepath.EvalSymlinks(reference[0])
	harness.Check(n.t, err)
	n.tool = filepath.Join(filepath.Dir(path), "redis-cli")
	return n
}

// manage runs redis-cli --cluster, which has to succeed and to print some text.
func (n *loneNodes) manage(want string, args ...string) {
	n.t.Helper()
	ctx, cancel := context.WithTimeout(n.t.Context(), harness.Patience)
	defer cancel()
	tool := exec.CommandContext(ctx, n.tool, slices.Concat(n.login, []string{"--cluster-yes", "--cluster"}, args)...)
	tool.Stdin = strings.NewReader("yes\n") // fix asks all the same
	output, err := tool.CombinedOutput()
	if err != nil || !strings.Contains(string(output), want) {
		n.t.Fatalf("%s: %v; wanted %q in:\n%s", tool, err, want, output[max(0, len(output)-3000):])
	}
}

func (n *loneNodes) connect(member *harness.Member) *harness.Client {
	n.t.Helper()
	c := member.Connect()
	if member.Login != nil {
		c.Must(append([]string{"AUTH"}, member.Login...)...)
	}
	return c
}

func (n *loneNodes) do(member *harness.Member, args ...string) harness.Reply {
	n.t.Helper()
	c := n.connect(member)
	defer c.Close()
	return c.Must(args...)
}

func (n *loneNodes) id(member *harness.Member) string { return n.do(member, "CLUSTER", "MYID").Text }

func (n *loneNodes) meet(member, other *harness.Member) {
	n.t.Helper()
	n.do(member, "CLUSTER", "MEET", other.Host, strconv.Itoa(other.Port))
}

func (n *loneNodes) expectRefusal(member *harness.Member, want string, args ...string) {
	n.t.Helper()
	if reply := n.connect(member).Do(args...); !reply.IsError() || !strings.Contains(reply.Text, want) {
		n.t.Fatalf("%s: %v; wanted an error with %q", harness.Quote(args), reply, want)
	}
}

// awaitVoters returns once so many members know that they all vote, and hear each other.
func (n *loneNodes) awaitVoters(count int) {
	n.t.Helper()
	for _, member := range n.Members[:count] {
		harness.Eventually(n.t, "the voters", func() bool {
			return len(slices.DeleteFunc(member.Status().Nodes, func(node harness.NodeStatus) bool { return !node.Voter || !node.Live })) == count
		})
	}
}

// The tag {3560} is in slot 0, the first that a tool moves.
const keysOfSlotZero = 30

func keyOfSlotZero(i int) string { return fmt.Sprint("{3560}", i) }

func (n *loneNodes) fillSlotZero() {
	n.t.Helper()
	args := []string{"MSET"}
	for i := range keysOfSlotZero {
		args = append(args, keyOfSlotZero(i), strconv.Itoa(i))
	}
	n.do(n.Owner(0), args...)
}

// expectSlotZero waits for the slot to be closed at a member's shard, and checks that it alone has the keys.
func (n *loneNodes) expectSlotZero(at *harness.Member) {
	n.t.Helper()
	harness.Eventually(n.t, "slot 0 to be closed at "+at.Addr(), func() bool {
		owner := n.Owner(0)
		return (owner == at || slices.Contains(n.Replicas(owner), at)) && !strings.Contains(n.do(owner, "CLUSTER", "NODES").Text, "[0-")
	})
	owner := n.Owner(0)
	c := n.connect(owner)
	for i := range keysOfSlotZero {
		if got := c.Must("GET", keyOfSlotZero(i)); got.Text != strconv.Itoa(i) {
			n.t.Fatalf("%s is %v", keyOfSlotZero(i), got)
		}
	}
	for _, member := range n.Running() {
		if member != owner && !member.Status().Node(member.Addr()).Witness && !slices.Contains(n.Replicas(owner), member) {
			n.connect(member).Expect(":0", "CLUSTER", "COUNTKEYSINSLOT", "0")
		}
	}
}

// moveSomeOfSlotZero does as a tool that is interrupted.
func (n *loneNodes) moveSomeOfSlotZero(to *harness.Member, count int) {
	n.t.Helper()
	from := n.Owner(0)
	n.do(to, "CLUSTER", "SETSLOT", "0", "IMPORTING", n.id(from))
	n.do(from, "CLUSTER", "SETSLOT", "0", "MIGRATING", n.id(to))
	args := []string{"MIGRATE", to.Host, strconv.Itoa(to.Port), "", "0", "60000"}
	if to.Login != nil {
		args = append(args, "AUTH", to.Login[0])
	}
	args = append(args, "KEYS")
	for i := range count {
		args = append(args, keyOfSlotZero(i))
	}
	n.do(from, args...)
}
