package dev

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"redoubt/internal/control"
	"redoubt/internal/steer"
)

const welcomeText = `A group of three nodes is serving, with its data and logs in %s.

%s
Connect:         redis-cli -p %d
Sentinel client: the name mymaster, at %s
Look:            redoubt status %s
Try a failover:  kill -9 %d

Ctrl-C stops the group%s. Its events follow.

`

func (s *session) welcome(dir string, isTemporary bool) {
	s.primary = s.servingPrimary()
	s.takeNewEvents()
	primary := s.nodes[max(0, s.indexOf(s.primary))]
	var table strings.Builder
	var addresses, sentinels []string
	for _, n := range s.nodes {
		role := "replica"
		if n.address == s.primary {
			role = "primary"
		}
		fmt.Fprintf(&table, "  %s  %s  process %d\n", n.address, role, n.pid())
		addresses, sentinels = append(addresses, n.address), append(sentinels, addressOf(n.sentinelPort))
	}
	farewell := ""
	if isTemporary {
		farewell = " and deletes its data"
	}
	s.print(fmt.Sprintf(welcomeText, steer.Printable(dir), &table, primary.port,
		strings.Join(sentinels, " "), strings.Join(addresses, " "), primary.pid(), farewell))
}

func (s *session) showNews() {
	for _, event := range s.takeNewEvents() {
		s.say(event.At, "%s", event.Text)
	}
	primary := s.servingPrimary()
	if at := s.indexOf(primary); at >= 0 && primary != s.primary {
		s.primary = primary
		s.say(time.Now(), "%s serves, as process %d: redis-cli -p %d", primary, s.nodes[at].pid(), s.nodes[at].port)
	}
}

// takeNewEvents keeps a set rather than a position, since the node that answers may be behind the last.
func (s *session) takeNewEvents() (events []control.Event) {
	for _, event := range s.view.Events {
		if event.At = event.At.UTC(); !s.shown[event] {
			s.shown[event] = true
			events = append(events, event)
		}
	}
	return events
}

// servingPrimary returns an address, or nothing.
func (s *session) servingPrimary() string {
	if steer.HealthOf(s.view) != steer.NotServing {
		if node := s.view.Node(s.view.Shards[0].Primary); node != nil {
			return node.Address
		}
	}
	return ""
}

func (s *session) indexOf(address string) int {
	return slices.IndexFunc(s.nodes, func(n *node) bool { return n.address == address })
}

func (s *session) say(at time.Time, format string, args ...any) {
	s.print(at.Local().Format("15:04:05.000  ") + steer.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (s *session) print(text string) {
	_, _ = s.out.WriteString(text) // poll notices if the reader is gone
}
