package alert

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"redoubt/internal/control"
)

const (
	routineDelay = 30 * time.Second // in which planned changes gather into one message
	clockSlack   = time.Minute      // between this node's clock and an event's
	memory       = 24 * time.Hour   // of what has happened, and of having told it
	maxEvents    = 256

	// A problem that returns within relapseWindow must then stay away for twice as long, up to maxCalm.
	relapseWindow = time.Hour
	maxCalm       = 30 * time.Minute
)

// The kinds of items, the most pressing first.
const (
	kindAlert    = "alert"
	kindProblem  = "problem"
	kindFailover = "failover"
	kindResolved = "resolved"
	kindChange   = "change"
	kindTest     = "test"
)

var kinds = []string{kindAlert, kindProblem, kindFailover, kindResolved, kindChange, kindTest}

// An item is something that people should know.
type item struct {
	Kind string    `json:"kind"`
	Text string    `json:"text"`
	At   time.Time `json:"at"`

	topic string // the same on all nodes; a problem and its end share one
	dueAt time.Time
}

type trouble struct {
	text               string
	since, seenAt, end time.Time     // end is zero until it is over
	calm               time.Duration // for which it must be absent to be over; zero until it has lasted
	isRaised           bool
}

// news makes items of a node's views.
type news struct {
	patience  time.Duration
	startedAt time.Time
	history   map[string]bool // the topics of the last view's events
	events    []item
	troubles  map[string]*trouble
}

// newNews takes what is in the first view's history as told.
func newNews(first *control.View, patience time.Duration) *news {
	n := &news{patience: patience, startedAt: time.Now(), troubles: make(map[string]*trouble)}
	n.noteEvents(first, n.startedAt)
	n.events = nil
	return n
}

// observe returns all that people should know by now, whether they have been told or not.
func (n *news) observe(v *control.View) []item {
	now := time.Now()
	n.noteEvents(v, now)
	n.noteProblems(v, now)
	items := slices.Clone(n.events)
	for topic, t := range n.troubles {
		if t.isRaised {
			items = append(items, item{Kind: kindProblem, Text: t.text, At: t.since, topic: topic})
		} else if !t.end.IsZero() {
			items = append(items, item{Kind: kindResolved, Text: headingOf(t.text), At: t.end, topic: topic})
		}
	}
	return items
}

// hearsAll is false of most nodes of a large cluster, which leave the telling to the voters.
func hearsAll(v *control.View) bool {
	self := v.Node(v.Self)
	return v.Watches || self != nil && self.IsVoter
}

func (n *news) noteEvents(v *control.View, now time.Time) {
	known := n.history
	n.history = make(map[string]bool, len(v.Events))
	for _, e := range v.Events {
		topic := fmt.Sprint(e.At.UnixNano(), " ", e.Text)
		n.history[topic] = true
		if known[topic] || !hearsAll(v) || e.At.Before(n.startedAt.Add(-clockSlack)) {
			continue
		}
		switch kind := kindOf(e); kind {
		case kindChange:
			n.events = append(n.events, item{kind, e.Text, e.At, topic, now.Add(routineDelay)})
		case kindAlert, kindFailover:
			n.events = append(n.events, item{kind, e.Text, e.At, topic, now})
		}
	}
	// An event is forgotten well before the record of its telling is.
	n.events = slices.DeleteFunc(n.events, func(i item) bool { return now.Sub(i.At) > memory/2 })
	n.events = n.events[max(0, len(n.events)-maxEvents):]
}

// kindOf is empty for a mere step. If a copy's being out of sync matters, it shows as a problem.
func kindOf(e control.Event) string {
	switch e.Kind {
	case "alert":
		return kindAlert
	case "failover":
		return kindFailover
	case "handover", "joined", "removed", "moved", "reassigned":
		return kindChange
	}
	return ""
}

func (n *news) noteProblems(v *control.View, now time.Time) {
	for _, text := range v.Problems {
		topic := topicOf(v, text)
		t := n.troubles[topic]
		if t == nil {
			t = new(trouble)
			n.troubles[topic] = t
		}
		if t.text, t.seenAt = text, now; t.since.IsZero() {
			t.since = now
		}
		if !t.isRaised && now.Sub(t.since) >= n.patience && (hearsAll(v) || v.Leader == 0) && !isEcho(v, text) {
			if now.Sub(t.end) > relapseWindow {
				t.calm = 0
			}
			t.isRaised, t.end, t.calm = true, time.Time{}, max(n.patience, min(2*t.calm, maxCalm))
		}
	}
	// In an outage the view leaves out lesser problems, which are not over for that.
	isOutage := !v.Watches && (v.Leader == 0 || slices.ContainsFunc(v.Shards, func(s control.ShardView) bool { return s.IsInUse && !s.IsServing }))
	maps.DeleteFunc(n.troubles, func(_ string, t *trouble) bool {
		switch {
		case t.seenAt.Equal(now):
			return false
		case !t.isRaised:
			t.since = time.Time{}
		case !isOutage && now.Sub(t.seenAt) >= t.calm:
			t.isRaised, t.since, t.end = false, time.Time{}, now
		}
		return !t.isRaised && now.Sub(t.end) > memory/2
	})
}

// headingOf is a problem without its details and its advice, which vary from node to node and with time.
func headingOf(problem string) string {
	heading, _, _ := strings.Cut(problem, ": ")
	heading, _, _ = strings.Cut(heading, ". ")
	return heading
}

func topicOf(v *control.View, problem string) string {
	heading := headingOf(problem)
	if strings.Contains(strings.ToLower(heading), "this node") {
		return fmt.Sprint(v.Self, " ", heading)
	}
	return heading
}

// isEcho reports the loss of a link to a node that another problem is about.
func isEcho(v *control.View, problem string) bool {
	address, isOfLink := strings.CutPrefix(headingOf(problem), "This node cannot talk to ")
	return isOfLink && slices.ContainsFunc(v.Problems, func(other string) bool {
		return strings.HasPrefix(other, address+" ") || strings.HasPrefix(other, address+",")
	})
}
