package sentinel

import (
	"fmt"
	"slices"
	"time"

	"redoubt/internal/endpoint"
	"redoubt/internal/watch"
)

type event struct{ channel, text string }

// publishGroupEvents starts from what the node knew before it started, so that no script is run for that.
func (s *Server) publishGroupEvents(g *ownGroup, last []*picture) {
	scripts := s.Settings.Current().Alerts
	for ticks := time.Tick(endpoint.LookInterval); ; {
		changed := g.Changed()
		for shard, next := range g.observe() {
			if shard == len(last) {
				last = append(last, new(picture))
			}
			if next.primary == nil {
				continue
			}
			for _, e := range eventsBetween(last[shard], next) {
				s.publish(watch.Event{
					Type: e.channel, Text: e.text, IsOwnDoing: next.Primary == next.self,
					NotificationScript: scripts.NotificationScript, ClientReconfigScript: scripts.ClientReconfigScript,
				})
			}
			last[shard] = next
		}
		select {
		case <-s.ctx.Done():
			return
		case <-changed:
		case <-ticks:
		}
	}
}

// eventsBetween is what Redis Sentinel would have published on the way to a picture that has a primary.
func eventsBetween(last, next *picture) (events []event) {
	to, knownReplicas := next.primary, last.replicas
	switch from := last.primary; {
	case from == nil:
		events = append(events, event{"+monitor", fmt.Sprintf("%s quorum %d", next.mention(to), next.quorum())})
	case from.ID != to.ID || from.Address != to.Address:
		if from.ID != to.ID {
			events = failoverEvents(last, next)
		}
		events = append(events, event{"+switch-master", fmt.Sprintf("%s %s %s %s %s", to.name, from.host, from.port, to.host, to.port)})
		knownReplicas = nil // each is announced anew, under the new primary
	default:
		events = primaryEvents(last, next)
	}
	return slices.Concat(events, next.memberEvents(knownReplicas, next.replicas), next.memberEvents(last.sentinels, next.sentinels))
}

func primaryEvents(last, next *picture) []event {
	events, mention := next.silenceEvents(last.primary.IsLive, next.primary), next.mention(next.primary)
	switch was, is := last.isDownForAll(), next.isDownForAll(); {
	case is && !was:
		events = append(events, event{"+odown", fmt.Sprintf("%s #quorum %d/%d", mention, next.liveVoters, next.quorum())})
	case was && !is:
		events = append(events, event{"-odown", mention})
	}
	return events
}

// failoverEvents includes the fall of the old primary, since the group can replace it between two looks.
func failoverEvents(last, next *picture) (events []event) {
	if slices.ContainsFunc(next.replicas, func(i instance) bool { return i.ID == last.primary.ID && !i.IsLive }) {
		fallen, primary := *next, *last.primary
		primary.IsLive = false
		fallen.primary, fallen.hasLostPrimary = &primary, true
		events = primaryEvents(last, &fallen)
	}
	return append(events, event{"+new-epoch", fmt.Sprint(next.Epoch)}, event{"+failover-end", last.mention(last.primary)})
}

func (p *picture) memberEvents(known, current []instance) (events []event) {
	for _, i := range current {
		at := slices.IndexFunc(known, func(k instance) bool { return k.name == i.name && k.host == i.host && k.port == i.port })
		if at < 0 {
			events = append(events, event{"+" + i.role, p.mention(&i)})
		}
		events = append(events, p.silenceEvents(at < 0 || known[at].IsLive, &i)...)
	}
	return events
}

func (p *picture) silenceEvents(wasLive bool, i *instance) []event {
	switch {
	case wasLive == i.IsLive:
		return nil
	case wasLive:
		return []event{{"+sdown", p.mention(i)}}
	}
	return []event{{"-sdown", p.mention(i)}}
}
