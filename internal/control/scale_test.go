package control_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"redoubt/internal/control"
	"redoubt/internal/hashslot"
)

var scaleSizes = flag.String("nodes", "50,200", "the sizes of the clusters that TestScale compares, in rising order")

// newLargeCluster returns shards of two copies, as if they had been joining for some time. The first five primaries vote.
// Nobody has clients. Time is simulated, so no node is ever short of CPU or bandwidth.
func newLargeCluster(t *testing.T, nodes int) *world {
	w := newWorld(t, *firstSeed, slices.Repeat(layout{100}, nodes))
	shards := nodes / 2
	w.formation, w.replaceAfter, w.watched = control.Formation{IsCluster: true}, 5*time.Minute, nil
	topology := control.Topology{Group: strings.Repeat("g", 16), LastEpoch: uint64(shards), Events: make([]control.Event, 1)}
	topology.IsCluster, topology.Replicas = true, 1
	for i, h := range w.hosts {
		h.address, h.zone, h.hasClients = fmt.Sprintf("10.0.%d.%d:6379", 100+i/100, 100+i%100), fmt.Sprint("zone-", i%5), false
		h.peers = []string{w.hosts[0].address}
		h.start()
		topology.Nodes = append(topology.Nodes, control.Node{ID: h.id(), Address: h.address, Zone: h.zone, Shard: i / 2})
	}
	config := new(raftpb.ConfState)
	for index := range shards {
		primary, replica := w.hosts[2*index].identity.Member, w.hosts[2*index+1].identity.Member
		topology.Shards = append(topology.Shards, control.Shard{
			Version: 1, Epoch: uint64(index + 1), Primary: primary, InSync: []control.Member{primary, replica}, Announced: primary.Node,
		})
		topology.Owners = append(topology.Owners, control.Span{First: index * hashslot.Count / shards, Last: (index+1)*hashslot.Count/shards - 1, Shard: index})
		if index < 5 {
			config.Voters = append(config.Voters, uint64(primary.Node))
		}
	}
	data, err := json.Marshal(&topology)
	if err != nil {
		t.Fatal(err)
	}
	welcome, err := proto.Marshal(&raftpb.Snapshot{Data: data, Metadata: &raftpb.SnapshotMetadata{ConfState: config, Index: new(uint64(2)), Term: new(uint64(1))}})
	if err != nil {
		t.Fatal(err)
	}
	for _, h := range w.hosts {
		h.machine.Receive(h.clock(), &control.Message{Group: topology.Group, From: topology.Nodes[0], Answer: &control.Answer{Welcome: welcome}})
		h.obey()
	}
	return w
}

func (w *world) awaitAllShards() {
	w.t.Helper()
	w.await(time.Second, func() string {
		primaries := make(map[control.NodeID]bool)
		for _, h := range w.hosts {
			primaries[h.id()] = h.serves()
		}
		if down := slices.IndexFunc(w.shards, func(l *shardLedger) bool { return !primaries[l.shard.Primary.Node] }); down >= 0 {
			return fmt.Sprintf("shard %d does not serve", down)
		}
		return ""
	})
}

// traffic is what is sent in a second, as the lines of JSON that nodes exchange.
type traffic struct{ messages, bytes int }

func (t traffic) String() string {
	return fmt.Sprintf("%d messages and %.2f MB", t.messages, float64(t.bytes)/1e6)
}

// measureTraffic counts for a node both what it sends and what it receives.
func (w *world) measureTraffic() (all, busiest, median traffic) {
	byHost := make(map[*host]traffic)
	w.tap = func(from, to *host, message *control.Message) {
		line, _ := json.Marshal(message) // it has nothing that could fail
		add := func(t traffic) traffic { return traffic{t.messages + 1, t.bytes + len(line) + 1} }
		all, byHost[from] = add(all), add(byHost[from])
		byHost[to] = add(byHost[to])
	}
	w.run(time.Second)
	w.tap = nil
	ranked := slices.SortedFunc(slices.Values(w.hosts), func(a, b *host) int { return byHost[a].bytes - byHost[b].bytes })
	return all, byHost[ranked[len(ranked)-1]], byHost[ranked[len(ranked)/2]]
}

// failOver kills the primary of a shard under load, along with other hosts, and returns the time until a write is acknowledged.
func (w *world) failOver(index int, others ...*host) time.Duration {
	l := w.shards[index]
	w.watched = []*host{w.hosts[2*index], w.hosts[2*index+1]}
	for _, h := range w.watched {
		h.hasClients = true
		h.reroute()
	}
	awaitWrite := func(epoch uint64) time.Duration {
		return w.await(time.Second, func() string {
			if l.servedEpoch < epoch {
				return fmt.Sprintf("shard %d acknowledges no write in epoch %d", index, epoch)
			}
			return ""
		})
	}
	awaitWrite(l.shard.Epoch)
	for _, h := range append(others, w.hostOf(l.shard.Primary.Node)) {
		h.kill()
	}
	return awaitWrite(l.shard.Epoch + 1)
}

func TestScale(t *testing.T) {
	var smallest int
	var base [3]traffic
	for size := range strings.SplitSeq(*scaleSizes, ",") {
		t.Run("nodes="+size, func(t *testing.T) {
			nodes, err := strconv.Atoi(size)
			if err != nil || nodes < 50 {
				t.Fatalf("-nodes takes numbers from 50 up, not %q", size)
			}
			w := newLargeCluster(t, nodes)
			w.awaitAllShards()
			w.run(200 * ms)
			all, busiest, median := w.measureTraffic()
			t.Logf("each second: %v in all; %v at the busiest node; %v at the median", all, busiest, median)
			alone := w.failOver(w.decided.OwnerOf(7 * blockSize))
			withLeader := w.failOver(w.decided.OwnerOf(6*blockSize), w.raftLeader())
			t.Logf("failover: %v, and %v when Raft's leader dies too", alone.Round(ms), withLeader.Round(ms))

			if smallest == 0 {
				smallest, base = nodes, [...]traffic{all, busiest, median}
			}
			const slack = 1.2 // the voters' share is not quite the same at each size
			growth := float64(nodes) / float64(smallest)
			for i, got := range [...]traffic{all, busiest, median} {
				if most := slack * []float64{growth, growth, 1}[i]; float64(got.messages) > most*float64(base[i].messages) || float64(got.bytes) > most*float64(base[i].bytes) {
					t.Errorf("%v have become %v, with %v times the nodes", base[i], got, growth)
				}
			}
		})
	}
}

func TestLosingHalfTheNodesCostsNoSnapshotsAndNoLastingTraffic(t *testing.T) {
	w := newLargeCluster(t, 200)
	w.awaitAllShards()
	_, healthy, _ := w.measureTraffic()
	snapshots := w.countSnapshots()
	w.weather = weather{late: 1, lateness: 20 * ms}
	for _, l := range w.shards[5:] {
		w.hostOf(l.shard.Primary.Node).kill()
	}
	if w.awaitAllShards(); *snapshots > 0 {
		t.Errorf("%d snapshots are sent", *snapshots)
	}
	w.run(500 * ms)
	if _, busiest, _ := w.measureTraffic(); busiest.bytes > healthy.bytes {
		t.Errorf("the busiest node has gone from %v to %v", healthy, busiest)
	}
}

// Every shard gives a slot to one, and all of them ask to be next each time that it is free.
func TestSourcesThatRaceForATargetDoNotFillTheLog(t *testing.T) {
	const shards = 25
	w := newLargeCluster(t, 2*shards)
	w.awaitAllShards()
	transfer, leader := control.Transfer{To: 0}, w.raftLeader()
	for _, span := range w.decided.Owners[1:] {
		transfer.Slots.Add(span.Last)
	}
	before := leader.saved.State.GetCommit()
	w.must(leader, leader.machine.Begin(control.Plan{ID: 1, Transfers: []control.Transfer{transfer}}))
	for end := w.now + 5*time.Second; w.now < end && !transfer.Slots.Without(w.decided.SlotsOf(0)).IsEmpty(); w.run(5 * ms) {
		for _, h := range w.hosts {
			if move := h.machine.Outgoing(); move != nil {
				h.machine.Seal(move.ID)
				h.machine.Commit(move.ID)
			}
			h.machine.StartMove(transfer.Slots)
			h.obey()
		}
	}
	if entries := leader.saved.State.GetCommit() - before; w.decided.Plan.IsRunning() || entries > 3*shards {
		t.Errorf("after %d entries, slots %q are left", entries, w.decided.Plan.Left())
	}
}
