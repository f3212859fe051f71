package engine

import (
	"time"

	"redoubt/internal/command"
)

const errStopping command.Error = "ERR The script was stopped, since the server is shutting down"

// Tick implements script.Host.
//
// A script that outlasts busy-reply-threshold must not keep clients from being
// told so, nor from killing it. But other loops are waiting for its locks, and
// its own loop for its return. So at each tick it lets go of both for a moment,
// and its Standing keeps the data to itself instead.
func (s *session) Tick() error {
	w, e := s.worker, s.worker.engine
	if w.abandoned { // with an earlier script of the same transaction
		return errStopping
	}
	if w.scriptDelaysGroup() {
		return errDelaysGroup
	}
	if !w.script.isLong {
		took, threshold := time.Since(w.started)-w.script.startedAt, w.settings.BusyThreshold
		if threshold == 0 || took < threshold {
			return nil
		}
		e.Logger.Warn("A script is slow, and other clients get BUSY until it ends or is killed", "client", s.addr, "took", took.Round(time.Millisecond))
		w.script.isLong = true
		e.ChangeStanding(func(standing *Standing) { standing.busy = w.script.busy })
	}
	e.Data.SetHalfChanged(w.demand.flags&command.Write != 0)
	held, expiry := w.held, w.Keys.Expiry
	w.hold(0)
	goOn := w.serveOthers()
	w.hold(held)
	if w.Keys.Expiry = expiry; !goOn {
		w.abandon()
		return errStopping
	}
	return nil
}

// abandon keeps the request out of the log and out of snapshots. So it must get
// no reply, which in a transaction would acknowledge the writes before the script.
func (w *worker) abandon() {
	w.abandoned, w.session.repliesOff = true, true
	w.engine.Data.SetHalfChanged(true)
}

func (w *worker) serveOthers() (goOn bool) {
	if w.spareDesk == nil {
		w.spareDesk = &desk{Context: command.NewContext(w.engine.space)}
	}
	conn := w.session.conn
	w.desk, *w.spareDesk = *w.spareDesk, w.desk
	goOn = conn.ServeOthers()
	w.desk, *w.spareDesk = *w.spareDesk, w.desk
	return goOn
}

// endBusy comes under every lock, which is kept until the script's effects are logged.
func (w *worker) endBusy() {
	w.engine.Data.SetHalfChanged(false)
	w.engine.ChangeStanding(func(standing *Standing) { standing.busy = nil })
	w.readStanding()
}
