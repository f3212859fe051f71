package test

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

// stage is a cluster of ours or of Redis's, made by hand. Primary a has the slots up to 8000,
// and so the tags {b} and {c}; b has those up to 16000, with {a} and {d}; nobody has {x}; r copies a.
type stage struct {
	t        *testing.T
	nodes    map[string]*harness.Server
	clients  map[string]*harness.Client
	protocol string
	// What differs by chance has a name: A is the ID of a, and PA its port.
	values map[string]string
}

func newRedisClusterNode(t *testing.T) (node *harness.Server, busPort string) {
	busPort = strconv.Itoa(harness.Redis(t).New(t).Port)
	return harness.Redis(t).New(t, "--save", "", "--cluster-enabled", "yes", "--cluster-port", busPort, "--cluster-ping-interval", "50",
		"--cluster-require-full-coverage", "no", "--cluster-allow-replica-migration", "no", "--repl-diskless-sync-delay", "0"), busPort
}

func newOurClusterNode(t *testing.T) (node *harness.Server, busPort string) {
	node = harness.Subject(t).New(t, "--cluster-enabled", "yes")
	return node, strconv.Itoa(node.Port)
}

func newStage(t *testing.T, newNode func(*testing.T) (*harness.Server, string)) *stage {
	s := &stage{t: t, nodes: map[string]*harness.Server{}, values: map[string]string{}}
	for _, name := range []string{"a", "b", "r"} {
		node, busPort := newNode(t)
		s.nodes[name], s.values["P"+strings.ToUpper(name)] = node.Start(), strconv.Itoa(node.Port)
		s.values[strings.ToUpper(name)] = node.Do("CLUSTER", "MYID").Text
		s.nodes["a"].Do("CLUSTER", "MEET", node.Host, strconv.Itoa(node.Port), busPort)
	}
	s.nodes["a"].Do("CLUSTER", "ADDSLOTSRANGE", "0", "8000")
	s.nodes["b"].Do("CLUSTER", "ADDSLOTSRANGE", "8001", "16000")
	awaitAccepted(t, s.nodes["r"], "CLUSTER", "REPLICATE", s.values["A"])
	s.nodes["r"].Do("CONFIG", "SET", "replica-priority", "0") // so that a stall changes no roles
	return s
}

// awaitAccepted is for what Redis refuses until gossip has got round.
func awaitAccepted(t *testing.T, node *harness.Server, args ...string) {
	t.Helper()
	c := node.Connect()
	defer c.Close()
	harness.Eventually(t, harness.Quote(args)+" to succeed", func() bool { return !c.Do(args...).IsError() })
}

// begin waits for the nodes to serve, empties them, and starts new connections.
func (s *stage) begin(protocol string) {
	s.protocol, s.clients = protocol, map[string]*harness.Client{}
	for name, key := range map[string]string{"a": "b", "b": "a"} {
		awaitAccepted(s.t, s.nodes[name], "SET", key, "1")
		s.nodes[name].Do("FLUSHALL")
	}
}

func (s *stage) client(name string) *harness.Client {
	if s.clients[name] == nil {
		s.clients[name] = s.nodes[name[:1]].Connect()
		s.clients[name].Must("HELLO", s.protocol)
	}
	return s.clients[name]
}

var (
	clusterNodeCounters = regexp.MustCompile(`@\d+|\d+ \d+ \d+ connected`)
	clusterInfoCounters = regexp.MustCompile(`(cluster_(current_epoch|my_epoch|stats_\w+)|total_\w+):\d+\r\n`)
)

// neutral leaves out what two Redis Clusters would not agree on either, and the counts of messages.
func neutral(reply harness.Reply, args []string) harness.Reply {
	switch command := strings.ToUpper(strings.Join(args[:min(2, len(args))], " ")); {
	case reply.IsError():
	case command == "CLUSTER INFO":
		reply.Text = clusterInfoCounters.ReplaceAllString(reply.Text, "")
	case command == "CLUSTER NODES":
		lines := strings.Split(strings.TrimPrefix(clusterNodeCounters.ReplaceAllString(reply.Text, "#"), "txt:"), "\n")
		reply.Text = strings.Join(slices.Sorted(slices.Values(lines)), "\n")
	case command == "CLUSTER REPLICAS", command == "CLUSTER SLAVES":
		for i := range reply.Items {
			reply.Items[i].Text = clusterNodeCounters.ReplaceAllString(reply.Items[i].Text, "#")
		}
	case command == "CLUSTER SHARDS":
		for _, shard := range reply.Items {
			nodes := shard.Items[3].Items
			for _, node := range nodes {
				node.Items[len(node.Items)-3].Text = "0" // the offset
			}
			slices.SortFunc(nodes, func(a, b harness.Reply) int { return strings.Compare(a.String(), b.String()) })
		}
		return reply.Sorted(1)
	case command == "CLUSTER GETKEYSINSLOT", args[0] == "KEYS":
		return reply.Sorted(1)
	case args[0] == "HELLO":
		reply.Items = reply.Items[8:] // from the mode on
	}
	return reply
}

func (s *stage) named(reply harness.Reply) harness.Reply {
	for name, value := range s.values {
		reply.Text = regexp.MustCompile(`(^|[\s:<>-])`+value+`\b`).ReplaceAllString(reply.Text, "${1}"+name)
	}
	for i := range reply.Items {
		reply.Items[i] = s.named(reply.Items[i])
	}
	return reply
}

// play runs one line: a connection, whose first letter is its node, and a command.
// A command that ends with & blocks, ... reads what comes next, and UNTIL waits for CLUSTER NODES to match a pattern.
func (s *stage) play(connection string, args []string) string {
	args, c := slices.Clone(args), s.client(connection)
	for i, arg := range args {
		if args[i] = strings.ReplaceAll(arg, `\n`, "\n"); s.values[arg] != "" {
			args[i] = s.values[arg]
		}
	}
	if args[0] == "UNTIL" {
		pattern := regexp.MustCompile(args[1])
		harness.Eventually(s.t, "the nodes to match "+args[1], func() bool { return pattern.MatchString(s.named(c.Must("CLUSTER", "NODES")).Text) })
		return "matched"
	}
	switch last := len(args) - 1; args[last] {
	case "&":
		node := s.nodes[connection[:1]].Connect()
		before := node.InfoInt("blocked_clients")
		c.Send(harness.Encode(args[:last]...))
		harness.Eventually(s.t, "a client to block", func() bool { return node.InfoInt("blocked_clients") > before })
		return "blocked"
	case "...":
		return s.named(c.Receive()).String()
	}
	return neutral(s.named(c.Do(args...)), args).String()
}

// expectAlike plays a script on both. A line that starts with ~ is repeated until the news has spread.
func expectAlike(t *testing.T, ours, redis *stage, script string) {
	t.Helper()
	reader := csv.NewReader(strings.NewReader(strings.ReplaceAll(script, "\t", "")))
	reader.Comma, reader.FieldsPerRecord = ' ', -1
	lines, err := reader.ReadAll()
	harness.Check(t, err)
	for _, line := range lines {
		connection, repeats := strings.CutPrefix(line[0], "~")
		for deadline := time.Now().Add(harness.Patience); ; time.Sleep(10 * time.Millisecond) {
			got, want := ours.play(connection, line[1:]), redis.play(connection, line[1:])
			if got == want {
				break
			} else if !repeats || time.Now().After(deadline) {
				t.Errorf("RESP%s: %s%s", ours.protocol, harness.Quote(line), harness.Difference(got, want))
				break
			}
		}
	}
}
