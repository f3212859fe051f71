package control_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"redoubt/internal/control"
)

const healingLimit = 10 * time.Second

// servingHost returns nil while no primary serves.
func (w *world) servingHost() *host {
	if h := w.hostOf(w.shard.Primary.Node); h != nil && h.serves() {
		return h
	}
	return nil
}

// computer is the host's part of the address, which several hosts of the simulation may share.
func computer(address string) string { return address[:strings.LastIndexByte(address, ':')] }

func (w *world) wantedVoters() int {
	computers := make(map[string]bool)
	for _, h := range w.hosts {
		computers[computer(h.address)] = true
	}
	if len(w.hosts) < 5 || w.formation.IsCluster && (len(computers) == 3 || len(computers) == 4) {
		return min(len(w.hosts), 3)
	}
	return 5
}

// unsettled is empty once every host knows of every other as it is now, and of the right number of voters.
func (w *world) unsettled() string {
	wanted := w.wantedVoters()
	for _, h := range w.hosts {
		if h.process == nil {
			return h.name + " is down"
		}
		view, voters := h.machine.View(), 0
		for _, node := range view.Nodes {
			if other := w.hostOf(node.ID); other == nil || other.address != node.Address {
				return fmt.Sprintf("%s believes in a node at %s", h, node.Address)
			}
			if node.IsVoter {
				voters++
			}
		}
		if len(view.Nodes) != len(w.hosts) || voters != wanted {
			return fmt.Sprintf("%s knows of %d nodes and %d voters", h, len(view.Nodes), voters)
		}
	}
	return ""
}

func (w *world) unserved() string {
	if w.formation.IsCluster {
		return cmp.Or(w.unwritten(allSlots), w.unfinished())
	}
	if w.servingHost() == nil || w.servedEpoch != w.shard.Epoch {
		return "no primary serves"
	}
	return ""
}

func (w *world) unhealthy() string {
	if why := w.unserved(); why != "" {
		return why
	}
	if why := w.unsettled(); why != "" {
		return why
	}
	for _, h := range w.hosts {
		if h.priority != witness && !w.ledgerOf(h).shard.IsInSync(h.duty.Self) {
			return h.name + " is not in sync"
		}
		if problems := slices.DeleteFunc(h.machine.View().Problems, w.isForWantOfNodes); len(problems) > 0 {
			return h.name + " says: " + strings.Join(problems, "; ")
		}
	}
	return ""
}

// awaitHealth also demands that a new write is acknowledged, and that the copies are equal once writes stop.
func (w *world) awaitHealth() {
	w.t.Helper()
	w.servedEpoch = 0
	w.forgetWrites()
	w.await(healingLimit, w.unhealthy)
	w.onlyReads = true
	w.await(healingLimit, func() string {
		for _, h := range w.hosts {
			if h.priority != witness && !w.holdsWhatWasAcknowledged(h) {
				return h.name + " holds other than what was acknowledged"
			}
		}
		return ""
	})
	w.onlyReads = false
}

func (w *world) holdsWhatWasAcknowledged(h *host) bool {
	if w.formation.IsCluster {
		return w.holdsJustItsSlots(h)
	}
	return h.log.last() == w.acknowledged.last()
}

func describe(duty control.Duty) string {
	switch duty.Role {
	case control.Lead:
		return fmt.Sprintf("leads in epoch %d, %s", duty.Epoch, []string{"frozen", "open", "refusing clients"}[duty.Admission])
	case control.Follow:
		return fmt.Sprintf("follows %s in epoch %d", duty.Primary, duty.Epoch)
	}
	return "is idle"
}
