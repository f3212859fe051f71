// Package group gives a control.Machine its clock, its disk and its sockets,
// and has the data do what the machine decides.
//
// One lock guards the machine, and is never held across the disk, the network or
// a lock of the keyspace. Saving, sending and changing the data's role each have
// goroutines of their own, so a beat waits for none of them, nor for any command.
// Only the gate on replies is set under the lock, since it must never lag.
package group

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/control"
	"redoubt/internal/remote"
	"redoubt/internal/replication"
	"redoubt/internal/uptime"
)

// Parts are what a Group works with.
type Parts struct {
	Settings *config.Live
	Logger   *slog.Logger
	Dialer   func(withTLS bool) (remote.Dialer, error)
	// Copy is the node's data. Without one the node is a witness.
	Copy *replication.Manager
	// Reroute, unless nil, returns once the engine goes by the present topology.
	Reroute func()
	// Annotate, unless nil, adds to each view what a sentinel of stock servers sees.
	Annotate func(*control.View)
}

// Group is one node's part in its group.
type Group struct {
	Parts
	Alerts Alerts // nil, or set before the ports open

	disk       *disk
	address    atomic.Value
	ctx        context.Context
	stop       context.CancelCauseFunc
	goroutines sync.WaitGroup
	saves      chan *control.Save

	mu        sync.Mutex
	machine   *control.Machine
	topology  *control.Topology // as last announced
	changed   chan struct{}
	links     map[string]*link
	foundHost string
	described *config.Config
	duties
}

// Open reads the node's state in its data folder, which must exist. Nothing happens until Start.
func Open(parts Parts) (*Group, error) {
	g := &Group{Parts: parts, saves: make(chan *control.Save, 1), changed: make(chan struct{}), links: make(map[string]*link)}
	g.ctx, g.stop = context.WithCancelCause(context.Background())
	g.dutyChanged = make(chan struct{}, 1)
	settings := parts.Settings.Current()
	g.foundHost, g.described = findHost(settings), settings
	node, err := describeSelf(settings, g.foundHost, parts.Copy == nil)
	if err != nil {
		return nil, err
	}
	if g.disk, err = openDisk(Folder(settings)); err != nil {
		return nil, err
	}
	identity, saved, err := g.disk.boot(node.Witness, !node.Witness && isUnsafe(settings))
	if err == nil {
		err = g.disk.reserve()
	}
	if err == nil {
		g.address.Store(node.Address)
		g.machine, err = control.Start(control.Config{
			Identity: identity, Node: node, Seeds: settings.Group.Peers, WallTime: time.Now,
			Formation: formationOf(settings), ReplaceAfter: settings.Cluster.ReplaceAfter,
			NewGroup: func() string { return strings.ToLower(rand.Text()) },
		}, saved, uptime.Now())
	}
	if err != nil {
		_ = g.disk.Close() // the first error says more
		return nil, fmt.Errorf("cannot use %s: %w", g.disk.Path(), err)
	}
	if g.topology = g.machine.Topology(); parts.Copy != nil {
		parts.Copy.JoinGroup(g)
	}
	if g.topology != nil && g.topology.Node(identity.Node) != nil {
		recorded, _ := config.ParseEndpoint(g.topology.Node(identity.Node).Address) // or else it is nobody's
		if host, isOwn := ownHost(settings, recorded.Host); isOwn {
			g.foundHost = host
			g.redescribe(settings)
		}
	}
	return g, nil
}

func formationOf(settings *config.Config) control.Formation {
	if c := &settings.Cluster; c.Enabled {
		return control.Formation{IsCluster: true, Shards: c.Shards, Replicas: c.Replicas}
	}
	return control.Formation{Watches: settings.Watching.IsOn}
}

func isUnsafe(settings *config.Config) bool {
	return !settings.AppendOnly || settings.AppendFsync != config.FsyncAlways
}

// Start has the node take part. loaded is closed once the data is; a witness passes nil.
func (g *Group) Start(loaded <-chan struct{}) {
	g.Logger.Info("Looking for the group", "address", g.Address(), "node", g.View().Self.String(), "peers", strings.Join(g.Settings.Current().Group.Peers, ","))
	g.goroutines.Go(g.keepTime)
	g.goroutines.Go(g.keepSaving)
	if g.Copy != nil {
		g.goroutines.Go(func() { g.keepToDuty(loaded) })
	}
}

// Done is closed if the node can no longer take part. Err then says why.
func (g *Group) Done() <-chan struct{} { return g.ctx.Done() }

// Err is why the node has stopped taking part.
func (g *Group) Err() error { return context.Cause(g.ctx) }

// Stop returns once the node says and does nothing more.
func (g *Group) Stop() {
	g.mu.Lock()
	g.stop(nil)
	g.mu.Unlock()
	g.goroutines.Wait()
}

// Close follows Stop. isSynced says that the disk has all that the node has acknowledged.
func (g *Group) Close(isSynced bool) error {
	if isSynced {
		if err := g.disk.markUnsafe(false); err != nil {
			g.Logger.Warn("Cannot record a clean stop; the node will be taken to have lost writes", "cause", err)
		}
	}
	return g.disk.Close()
}

// Reconfigure must succeed before a CONFIG SET takes effect.
func (g *Group) Reconfigure(next *config.Config) error {
	if isUnsafe(next) {
		return g.disk.markUnsafe(true)
	}
	return nil
}

func (g *Group) keepTime() {
	for ticks := time.Tick(control.TickInterval); ; {
		select {
		case <-g.ctx.Done():
			return
		case <-ticks:
		}
		g.tell(func(now time.Duration) {
			if settings := g.Settings.Current(); settings != g.described {
				g.redescribe(settings)
			}
			g.machine.Tick(now, g.local())
		})
	}
}

func (g *Group) keepSaving() {
	for {
		select {
		case <-g.ctx.Done():
			return
		case save := <-g.saves:
			err := g.disk.save(save)
			g.tell(func(now time.Duration) {
				if err == nil {
					err = g.machine.Saved(now)
				}
				g.failIf(err)
			})
		}
	}
}

// failIf stops the node, since a failed sync is never retried and believed. The others go on without it.
func (g *Group) failIf(err error) {
	if err != nil {
		g.stop(fmt.Errorf("the group's state cannot be saved in %s: %w", g.disk.Path(), err))
	}
}

// tell lets something happen to the machine, and then acts on what that wants.
func (g *Group) tell(happen func(now time.Duration)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return
	}
	now := uptime.Now()
	happen(now)
	for g.ctx.Err() == nil {
		save := g.machine.TakeSave()
		if save == nil {
			break
		}
		if save.IsEmpty() {
			g.failIf(g.machine.Saved(now))
		} else {
			g.saves <- save // there is one at a time
		}
	}
	if g.Copy != nil {
		g.setGate(now)
		g.noteDuty()
	}
	for _, envelope := range g.machine.TakeMessages() {
		g.post(envelope)
	}
	if topology := g.machine.Topology(); topology != g.topology {
		g.announce(topology)
	}
}

func (g *Group) announce(topology *control.Topology) {
	fresh := len(topology.Events) - 1
	if g.topology != nil && len(g.topology.Events) > 0 {
		last := g.topology.Events[len(g.topology.Events)-1]
		fresh = slices.IndexFunc(topology.Events, func(e control.Event) bool { return e.At.Equal(last.At) && e.Text == last.Text }) + 1
	}
	go g.logEvents(topology.Events[max(fresh, 0):]) // the log may be on a disk that stalls
	g.topology = topology
	g.signalChange()
}

func (g *Group) logEvents(events []control.Event) {
	for _, event := range events {
		if event.Kind == "alert" {
			g.Logger.Error("The group raises an alert", "what", event.Text)
		} else {
			g.Logger.Info("The group has changed", "what", event.Text)
		}
	}
}

func (g *Group) signalChange() {
	close(g.changed)
	g.changed = make(chan struct{})
}

// Changed returns a channel that is closed when the group next decides something, or the data takes on another role.
func (g *Group) Changed() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.changed
}

// View describes the group as this node sees it.
func (g *Group) View() control.View {
	g.mu.Lock()
	view := g.machine.View()
	view.Problems = append(view.Problems, g.linkProblems()...)
	if g.mu.Unlock(); g.Annotate != nil {
		g.Annotate(&view)
	}
	return view
}

// HasLostPrimary reports that a shard's primary is silent, and not only to this node.
func (g *Group) HasLostPrimary(shard int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.machine.HasLostPrimary(shard)
}
