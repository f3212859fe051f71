package control

import "slices"

// A group of sentinels that watch stock servers has no data, and decides only which of them is to
// replace a primary, and with what. Each starts as a group of its own, and meets the others.

// maxVerdicts is more than one sentinel may watch. Those that are dropped are the oldest.
const maxVerdicts = 4096

// Stage is how far a failover of stock servers has come.
type Stage string

// A failover is claimed before any server is touched, and clients are told only when it is done.
const (
	Claimed   Stage = "claimed"
	Done      Stage = "done"
	Abandoned Stage = "abandoned"
)

// Verdict is the latest failover of the primary of some name.
type Verdict struct {
	Name    string `json:"name"`
	Version uint64 `json:"version"` // rises with every change, across all names
	Stage   Stage  `json:"stage"`
	By      NodeID `json:"by"`
	Epoch   uint64 `json:"epoch"`
	From    string `json:"from"`
	To      string `json:"to"`
}

// VerdictOn returns one with only a name if there has been no failover.
func (t *Topology) VerdictOn(name string) Verdict {
	if at, exists := t.verdictAt[name]; exists {
		return t.Verdicts[at]
	}
	return Verdict{Name: name}
}

// changeVerdict is a compare-and-set on the version in next.
func (t *Topology) changeVerdict(next Verdict) (holds bool) {
	if !t.Watches || t.VerdictOn(next.Name).Version != next.Version {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(t.Verdicts), func(v Verdict) bool { return v.Name == next.Name })
	next.Version = t.Layout + 1
	t.Verdicts = slices.Concat(others[max(0, len(others)+1-maxVerdicts):], []Verdict{next})
	return true
}

// Rule proposes to replace the verdict of that name and version, with a line for the history unless kind is empty.
func (m *Machine) Rule(next Verdict, kind, text string) {
	c := change{Verdict: &next}
	if kind != "" {
		c.Event = m.event(kind, "%s", text)
	}
	if m.CanDecide() == nil {
		m.propose("verdict on "+next.Name, c)
	}
}

// dropLostSentinels is the Raft leader's. One that returns joins again by itself.
func (m *Machine) dropLostSentinels() {
	if at := slices.IndexFunc(m.topology.Nodes, func(n Node) bool { return m.isLost(n.ID) }); at >= 0 {
		m.propose("lost sentinel", change{Ban: m.topology.Nodes[at].ID})
	}
}

// Watched is a primary of stock servers, as a sentinel sees it.
type Watched struct {
	Name        string `json:"name"`
	Primary     string `json:"primary"`
	Epoch       uint64 `json:"epoch"`
	Replicas    int    `json:"replicas"`
	Sentinels   int    `json:"sentinels"`
	IsServing   bool   `json:"serving"`
	CanFailOver bool   `json:"can_fail_over"`
}
