package cluster

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/engine"
	"redoubt/internal/hashslot"
)

// picture is a view of the group in Redis Cluster's terms, for one request. Witnesses are not in it.
type picture struct {
	control.View
	*cmd.Context
	settings *config.Config
	overTLS  bool

	self   *control.NodeView
	copies [][]*control.NodeView // by shard, each with its head first
}

func shown(show func(*picture) error) handler {
	return func(c *Cluster, request *cmd.Context) error {
		client := engine.ClientOf(request)
		p := &picture{View: c.Group.View(), Context: request, settings: c.Settings.Current(), overTLS: client.IsOverTLS()}
		if p.self = p.Node(p.Self); p.self == nil { // it has yet to join, or has been removed
			p.Shards = append(p.Shards, control.ShardView{Head: p.Self})
			p.Nodes = append(p.Nodes, control.NodeView{Node: control.Node{ID: p.Self, Address: c.Group.Address(), Shard: len(p.Shards) - 1}, IsLive: true})
			p.self = &p.Nodes[len(p.Nodes)-1]
		}
		isAnnounced := p.settings.Cluster.Announce.Host != "" || p.settings.Replication.Announce.Host != "" || len(p.settings.Group.Peers) > 0
		if local, isTCP := client.LocalAddr().(*net.TCPAddr); isTCP && len(p.Nodes) == 1 && !isAnnounced {
			guessed, _ := config.ParseEndpoint(p.self.Address) // it is our own
			p.self.Address = config.Endpoint{Host: local.IP.String(), Port: guessed.Port}.String()
		}
		p.copies = make([][]*control.NodeView, len(p.Shards))
		for i := range p.Nodes {
			if node := &p.Nodes[i]; node.ID == p.Shards[node.Shard].Head {
				p.copies[node.Shard] = slices.Insert(p.copies[node.Shard], 0, node)
			} else if !node.Witness {
				p.copies[node.Shard] = append(p.copies[node.Shard], node)
			}
		}
		return show(p)
	}
}

func (p *picture) placeOf(node *control.NodeView) place {
	return placeOf(&node.Node, p.settings, p.overTLS)
}

func (p *picture) isHead(node *control.NodeView) bool { return p.copies[node.Shard][0] == node }

// spans leaves out those of a shard that has no node left.
func (p *picture) spans() []control.Span {
	return slices.DeleteFunc(slices.Clone(p.Owners), func(span control.Span) bool { return len(p.copies[span.Shard]) == 0 })
}

func (p *picture) spansByShard() [][]control.Span {
	spans := make([][]control.Span, len(p.Shards))
	for _, span := range p.Owners {
		spans[span.Shard] = append(spans[span.Shard], span)
	}
	return spans
}

func (p *picture) named(id []byte) (*control.NodeView, error) {
	for i := range p.Nodes {
		if node := &p.Nodes[i]; node.ID.Long() == string(id) && !node.Witness {
			return node, nil
		}
	}
	return nil, cmd.Errorf("ERR Unknown node %s", cmd.Quotable(id))
}

// info says that the cluster is ok even while a shard is down, since the others go on.
func (p *picture) info() error {
	assigned, failed, size, state, lastEpoch := 0, 0, map[int]bool{}, "ok", uint64(0)
	for _, span := range p.spans() {
		assigned, size[span.Shard] = assigned+span.Last-span.First+1, true
		if shard := p.Shards[span.Shard]; shard.Epoch == 0 {
			state = "fail"
		} else if !shard.IsServing {
			failed += span.Last - span.First + 1
		}
	}
	if assigned < hashslot.Count || failed == assigned {
		state = "fail"
	}
	for _, shard := range p.Shards {
		lastEpoch = max(lastEpoch, shard.Epoch)
	}
	p.Reply.Verbatim(fmt.Appendf(nil, "cluster_state:%s\r\ncluster_slots_assigned:%d\r\ncluster_slots_ok:%d\r\ncluster_slots_pfail:0\r\ncluster_slots_fail:%d\r\n"+
		"cluster_known_nodes:%d\r\ncluster_size:%d\r\ncluster_current_epoch:%d\r\ncluster_my_epoch:%d\r\n",
		state, assigned, assigned-failed, failed, len(slices.Concat(p.copies...)), len(size), lastEpoch, p.Shards[p.self.Shard].Epoch))
	return nil
}

func (p *picture) slots() error {
	spans := p.spans()
	p.Reply.Array(len(spans))
	for _, span := range spans {
		nodes := slices.DeleteFunc(slices.Clone(p.copies[span.Shard]), func(node *control.NodeView) bool {
			return !p.isHead(node) && (!node.IsLive || !node.IsInSync)
		})
		p.Reply.Array(2 + len(nodes))
		p.Reply.Int(span.First)
		p.Reply.Int(span.Last)
		for _, node := range nodes {
			p.writeAddress(node)
		}
	}
	return nil
}

func (p *picture) writeAddress(node *control.NodeView) {
	at, kind := p.placeOf(node), p.settings.Cluster.EndpointType
	if p.Reply.Array(4); at.endpoint == "" {
		p.Reply.Null()
	} else {
		p.Reply.BulkString(at.endpoint)
	}
	p.Reply.Int(at.port)
	p.Reply.BulkString(node.ID.Long())
	var others []string
	if kind != "ip" {
		others = append(others, "ip", at.ip)
	}
	if kind != "hostname" && node.Hostname != "" {
		others = append(others, "hostname", node.Hostname)
	}
	p.Reply.Map(len(others) / 2)
	p.Reply.BulkStrings(others...)
}

func (p *picture) shards() error {
	count, start := 0, p.Reply.Mark()
	for index, spans := range p.spansByShard() {
		if len(p.copies[index]) == 0 {
			continue
		}
		count++
		p.Reply.Map(2)
		p.Reply.BulkString("slots")
		p.Reply.Array(2 * len(spans))
		for _, span := range spans {
			p.Reply.Int(span.First)
			p.Reply.Int(span.Last)
		}
		p.Reply.BulkString("nodes")
		p.Reply.Array(len(p.copies[index]))
		for _, node := range p.copies[index] {
			p.writeFields(p.fieldsOf(node)...)
		}
	}
	p.Reply.Insert(start, func() { p.Reply.Array(count) })
	return nil
}

func (p *picture) fieldsOf(node *control.NodeView) []any {
	at, fields := p.placeOf(node), []any{"id", node.ID.Long()}
	if node.PlainPort != 0 || node.TLSPort == 0 {
		fields = append(fields, "port", int64(cmp.Or(node.PlainPort, at.port)))
	}
	if node.TLSPort != 0 {
		fields = append(fields, "tls-port", int64(node.TLSPort))
	}
	if fields = append(fields, "ip", at.ip, "endpoint", at.endpoint); node.Hostname != "" {
		fields = append(fields, "hostname", node.Hostname)
	}
	role, health := "replica", "online"
	if p.isHead(node) {
		role = "master"
	}
	if !node.IsLive {
		health = "fail"
	} else if node.Loading || !node.IsInSync && !p.isHead(node) {
		health = "loading"
	}
	return append(fields, "role", role, "replication-offset", node.LogEnd, "health", health)
}

func (p *picture) writeFields(fields ...any) {
	p.Reply.Map(len(fields) / 2)
	for _, field := range fields {
		if number, isNumber := field.(int64); isNumber {
			p.Reply.Int64(number)
		} else {
			p.Reply.BulkString(fmt.Sprint(field))
		}
	}
}

func (p *picture) nodes() error {
	var text []byte
	for index, spans := range p.spansByShard() {
		for _, node := range p.copies[index] {
			text = append(append(text, p.line(node, spans)...), '\n')
		}
	}
	p.Reply.Verbatim(text)
	return nil
}

// line gives the data port as the port of the bus, since that is where nodes talk.
func (p *picture) line(node *control.NodeView, spans []control.Span) string {
	at, primary, link, heardAtMs := p.placeOf(node), "-", "connected", int64(0)
	address, _ := config.ParseEndpoint(node.Address) // the group admits no other kind
	where := strings.TrimSuffix(fmt.Sprintf("%s:%d@%d,%s", at.ip, at.port, address.Port, node.Hostname), ",")
	flags := "master"
	if !p.isHead(node) {
		flags, primary, spans = "slave", p.copies[node.Shard][0].ID.Long(), nil
	}
	if node == p.self {
		flags = "myself," + flags
	} else if node.IsHeard {
		heardAtMs = time.Now().Add(-node.Silence).UnixMilli()
	}
	if !node.IsLive {
		flags, link = flags+",fail", "disconnected"
	}
	line := fmt.Appendf(nil, "%s %s %s %s 0 %d %d %s", node.ID.Long(), where, flags, primary, heardAtMs, p.Shards[node.Shard].Epoch, link)
	for _, span := range spans {
		if line = fmt.Append(line, " ", span.First); span.Last > span.First {
			line = fmt.Append(line, "-", span.Last)
		}
	}
	for _, open := range p.Open {
		switch from := p.OwnerOf(open.Slot); {
		case node != p.self || !p.isHead(node) || from == control.NoShard:
		case from == node.Shard:
			line = fmt.Appendf(line, " [%d->-%s]", open.Slot, p.Shards[open.To].Head.Long())
		case open.To == node.Shard:
			line = fmt.Appendf(line, " [%d-<-%s]", open.Slot, p.Shards[from].Head.Long())
		}
	}
	return string(line)
}

func (p *picture) replicas() error {
	node, err := p.named(p.Args[2])
	if err != nil {
		return err
	} else if !p.isHead(node) {
		return cmd.Error("ERR The specified node is not a master")
	}
	p.Reply.Array(len(p.copies[node.Shard]) - 1)
	for _, replica := range p.copies[node.Shard][1:] {
		p.Reply.BulkString(p.line(replica, nil))
	}
	return nil
}

func (p *picture) myID() error {
	p.Reply.BulkString(p.Self.Long())
	return nil
}

func (p *picture) myShardID() error {
	p.Reply.BulkString(fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, p.Group, " ", p.self.Shard))))
	return nil
}

func (p *picture) links() error {
	peers := slices.DeleteFunc(slices.Concat(p.copies...), func(node *control.NodeView) bool { return node == p.self || !node.IsHeard || !node.IsLive })
	p.Reply.Array(2 * len(peers))
	for _, node := range peers {
		p.writeFields("direction", "to", "node", node.ID.Long())
		p.writeFields("direction", "from", "node", node.ID.Long())
	}
	return nil
}

func (p *picture) failureReports() error {
	node, err := p.named(p.Args[2])
	if err == nil {
		p.Reply.Flag(!node.IsLive)
	}
	return err
}

func (p *picture) setEpoch() error {
	switch epoch, err := cmd.Int(p.Args[2]); {
	case err != nil:
		return err
	case epoch < 0:
		return cmd.Errorf("ERR Invalid config epoch specified: %d", epoch)
	case len(p.Nodes) > 1:
		return cmd.Error("ERR The user can assign a config epoch only when the node does not know any other node.")
	}
	p.Reply.OK()
	return nil
}

func (p *picture) bumpEpoch() error {
	p.Reply.Status(fmt.Sprint("STILL ", p.Shards[p.self.Shard].Epoch))
	return nil
}
