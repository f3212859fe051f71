package watch

import (
	"cmp"
	"slices"
	"time"

	"redoubt/internal/config"
)

// reportPatience is how long a failover waits to learn the offset of a replica that is slow to answer.
const reportPatience = 3 * time.Second

// claim is why a server should be the next primary. A lower one is better.
type claim int

const (
	// It is a primary already, by an interrupted failover or by an operator's hand.
	hasTakenOver claim = iota
	replicates
	// It has not been in step since the last failover, so its offset may count the writes of a primary that was replaced.
	hasMissedASwitch
	// It has not been linked since it started, and may be empty.
	mayBeEmpty
	// It is a primary that nobody follows, such as one that was replaced and has just returned.
	standsApart
	hasRefused
)

type candidate struct {
	*server
	claim claim
}

func byMerit(a, b candidate) int {
	return cmp.Or(cmp.Compare(a.claim, b.claim), cmp.Compare(a.report.priority, b.report.priority),
		cmp.Compare(b.report.offset, a.report.offset), cmp.Compare(a.report.runID, b.report.runID))
}

// chooseHeir returns the best of the replicas that have reported after some time, or nil. lastChoice is that of the last claim.
func (w *Watcher) chooseHeir(s *set, since time.Time, lastChoice string) *server {
	// One that lost its link long before the primary fell has data that is too old.
	longestUnlinked := 10*s.options.DownAfter + time.Second
	if s.primary.isDown() {
		longestUnlinked += w.now.Sub(s.primary.downSince)
	}
	chosen, _ := config.ParseEndpoint(lastChoice) // or else it is nobody's
	var candidates []candidate
	for _, v := range s.replicas {
		r := &v.report
		if !v.isAnswering() || !r.at.After(since) || r.priority == 0 || r.unlinkedFor > longestUnlinked || s.isTwinOfPrimary(v) {
			continue
		}
		if r.isLinked && w.find(s, r.primary) == nil { // it has a stranger's data, and a primary that lives
			continue
		}
		c := candidate{v, replicates}
		switch isFollowed := slices.ContainsFunc(s.servers(), func(other *server) bool { return other.fault == nil && w.follows(other, v) }); {
		case !r.isReplica && (isFollowed && !v.wasPrimary || w.follows(s.primary, v) || w.names.same(v.address, chosen)):
			c.claim = hasTakenOver
		case !v.refusedAt.IsZero() && w.now.Sub(v.refusedAt) < s.options.FailoverTimeout:
			c.claim = hasRefused
		case !r.isReplica:
			c.claim = standsApart
		case r.unlinkedFor < 0:
			c.claim = mayBeEmpty
		case v.isOwed:
			c.claim = hasMissedASwitch
		}
		candidates = append(candidates, c)
	}
	if len(candidates) == 0 {
		return nil
	}
	return slices.MinFunc(candidates, byMerit).server
}

// isTwinOfPrimary reports that a server is the primary under another address.
func (s *set) isTwinOfPrimary(v *server) bool {
	return v.report.runID != "" && v.report.runID == s.primary.report.runID
}

// awaitsReports is true while a replica that may have the most data has yet to say how much it has.
func (w *Watcher) awaitsReports(s *set, since time.Time) bool {
	return w.now.Sub(since) < reportPatience && slices.ContainsFunc(s.replicas, func(v *server) bool {
		return v.fault == nil && !v.isDown() && !v.report.at.After(since)
	})
}
