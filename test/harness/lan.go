package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// LAN is hosts on one Ethernet, inside a Network. Host N is 10.0.0.N/24 and fd00::N/64 on its eth0, and the test itself is host 254.
type LAN struct {
	network *Network
	hosts   []*Host
}

// Host is a network namespace on a LAN.
type Host struct {
	IP, IPv6 string
	network  *Network
	name     string // of the namespace, and of its port on the bridge
}

// InLAN is InNetwork, with a LAN that has no hosts yet.
func InLAN(t *testing.T, test func(*LAN)) {
	t.Helper()
	InNetwork(t, func(n *Network) {
		n.run("mount", "-t", "tmpfs", "none", "/run") // the mounts are the test's own, and so now are the names of namespaces
		// A bridge without an address of its own would take that of a port, and change it when the port goes.
		n.run("ip", "link", "add", "eth0", "up", "address", "02:00:00:00:00:fe", "type", "bridge", "mcast_snooping", "0")
		n.run("ip", "address", "add", "10.0.0.254/24", "dev", "eth0")
		n.run("ip", "address", "add", "fd00::254/64", "dev", "eth0", "nodad")
		test(&LAN{network: n})
	})
}

// NeedPrograms skips a test that lacks one, except as root in CI, where a skip would go unnoticed.
func NeedPrograms(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") != "" && os.Geteuid() == 0 {
			t.Fatalf("CI needs %s: %v", name, err)
		} else if err != nil {
			t.Skipf("needs %s: %v", name, err)
		}
	}
}

// AddHost returns the next host.
func (l *LAN) AddHost() *Host {
	l.network.t.Helper()
	number := len(l.hosts) + 1
	h := &Host{IP: fmt.Sprint("10.0.0.", number), IPv6: fmt.Sprint("fd00::", number), network: l.network, name: fmt.Sprint("host", number)}
	l.hosts = append(l.hosts, h)
	l.network.run("ip", "netns", "add", h.name)
	l.network.run("ip", "link", "add", h.name, "up", "master", "eth0", "type", "veth", "peer", "eth0", "netns", h.name)
	h.IPCommand("link set lo up")
	h.IPCommand("link set eth0 up")
	h.IPCommand("address add " + h.IP + "/24 dev eth0")
	h.IPCommand("address add " + h.IPv6 + "/64 dev eth0 nodad")
	return h
}

// Place has a server that is not running start on a host, and listen there on a port.
func (h *Host) Place(server *Server, port int) {
	server.Program, server.Host, server.Port = h.Within(server.Program...), h.IP, port
}

// NewGroup prepares members that each have a new host, and port 6379.
func (l *LAN) NewGroup(size int, flags ...string) *Group {
	l.network.t.Helper()
	g := NewGroup(l.network.t, size, flags...)
	for _, member := range g.Members {
		l.AddHost().Place(member.Server, 6379)
	}
	g.SetPeers(g.Peers())
	return g
}

// HostOf returns where a server was placed.
func (l *LAN) HostOf(server *Server) *Host {
	return l.hosts[slices.IndexFunc(l.hosts, func(h *Host) bool { return h.IP == server.Host })]
}

// HostsWith returns those that have an address.
func (l *LAN) HostsWith(address string) []*Host {
	l.network.t.Helper()
	return slices.DeleteFunc(slices.Clone(l.hosts), func(h *Host) bool { return !h.Has(address) })
}

// Within returns the command line that runs a program on the host, as the same process.
func (h *Host) Within(command ...string) Program {
	return append(Program{"ip", "netns", "exec", h.name}, command...)
}

// IPCommand runs ip on the host, and returns what it prints.
func (h *Host) IPCommand(args string) string {
	h.network.t.Helper()
	output, err := exec.Command("ip", append([]string{"-netns", h.name}, strings.Fields(args)...)...).CombinedOutput()
	if err != nil {
		h.network.t.Fatalf("ip %s on %s: %v\n%s", args, h.IP, err, output)
	}
	return string(output)
}

// Has reports whether the host has an address.
func (h *Host) Has(address string) bool {
	h.network.t.Helper()
	return h.IPCommand("-oneline address show to "+address) != ""
}

// Unplug loses all of the host's frames, while its link seems to be up.
func (h *Host) Unplug() (plug func()) {
	h.network.t.Helper()
	h.network.run("ip", "link", "set", h.name, "nomaster")
	return func() { h.network.run("ip", "link", "set", h.name, "master", "eth0") }
}

// CutFrom loses the host's packets to and from some others. The rest still reach it.
func (h *Host) CutFrom(others ...*Host) (heal func()) {
	h.network.t.Helper()
	rules := "add table ip cut; add chain ip cut in { type filter hook input priority 0; }; add chain ip cut out { type filter hook postrouting priority 0; }"
	for _, other := range others {
		rules += fmt.Sprintf("; add rule ip cut in ip saddr %[1]s drop; add rule ip cut out ip daddr %[1]s drop", other.IP)
	}
	nft := func(rules string) { h.network.run("ip", h.Within("nft", rules)[1:]...) }
	nft(rules)
	return func() { nft("delete table ip cut") }
}

// StartDaemon runs a program in the foreground on the host, until the test ends.
func (h *Host) StartDaemon(command ...string) {
	t := h.network.t
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	Check(t, err)
	process := exec.Command("ip", h.Within(command...)[1:]...)
	process.Stdout, process.Stderr, process.SysProcAttr = output, output, childAttributes()
	Check(t, process.Start())
	Check(t, output.Close())
	t.Cleanup(func() {
		_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL) // it may have exited
		_ = process.Wait()
		if said, _ := os.ReadFile(output.Name()); t.Failed() {
			t.Logf("%q on %s ended its output with:\n%s", command, h.IP, said[max(0, len(said)-4096):])
		}
	})
}
