package watch

import (
	"fmt"
	"strings"

	"redoubt/internal/config"
)

const queuedEvents = 16 * config.MaxWatched

// Event is one of Redis Sentinel's, with its channel and its text.
type Event struct {
	Type, Text string
	// IsOwnDoing says of +switch-master that this sentinel carried the failover out.
	IsOwnDoing bool
	// The scripts are those of the primary that it is about.
	NotificationScript, ClientReconfigScript string
}

// Events returns them in order. If they are not taken, later ones are lost, and no failover waits.
func (w *Watcher) Events() <-chan Event { return w.events }

func (w *Watcher) publish(s *set, e Event) {
	e.NotificationScript, e.ClientReconfigScript = s.options.NotificationScript, s.options.ClientReconfigScript
	if len(w.events) < queuedEvents {
		w.events <- e
	}
}

func words(all ...any) string { return strings.TrimSuffix(fmt.Sprintln(all...), "\n") }

func (w *Watcher) announce(s *set, kind string, v *server, details ...any) {
	address := w.shown(v.address)
	mention := []any{"slave", address, address.Host, address.Port, "@", w.mentionPrimary(s)}
	if v == s.primary {
		mention = []any{"master", w.mentionPrimary(s)}
	}
	w.publish(s, Event{Type: kind, Text: words(append(mention, details...)...)})
}

func (w *Watcher) announceFellow(s *set, kind string, a *acquaintance) {
	address := w.shown(a.Endpoint)
	w.publish(s, Event{Type: kind, Text: words("sentinel", a.ID, address.Host, address.Port, "@", w.mentionPrimary(s))})
}

func (w *Watcher) mentionPrimary(s *set) string {
	address := w.shown(s.primary.address)
	return words(s.name, address.Host, address.Port)
}

// announceSwitch names each replica anew, under its new primary.
func (w *Watcher) announceSwitch(s *set, old *server) {
	from, to := w.shown(old.address), w.shown(s.primary.address)
	w.publish(s, Event{Type: "+switch-master", Text: words(s.name, from.Host, from.Port, to.Host, to.Port), IsOwnDoing: s.ledSwitch})
	for _, v := range s.replicas {
		if w.announce(s, "+slave", v); v.isDown() && w.seemsDown(s, v) {
			w.announce(s, "+sdown", v)
		}
	}
}
