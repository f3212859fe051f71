package engine

import (
	cmd "redoubt/internal/command"
	"redoubt/internal/keyspace"
)

// An import lags behind its source, which may have given a key more time than it has here.
// So while a connection that has sent IMPORTING lasts, the source alone says when keys go:
// nothing is swept or evicted, and that connection's commands run as in a replay.
// A setting would do the same, but would stay on if the tool died.

type importState uint8

const (
	notImporting importState = iota
	importing
	// importHalted follows a refusal, so that no command overtakes one that is to be sent again.
	importHalted
)

const errImportHalted cmd.Error = "HALTED An earlier command of this import was refused; send IMPORTING to go on."

var importingCommand = cmd.Spec{Name: "importing", Arity: 1, Flags: ownConnection | cmd.Admin | cmd.NoMulti, Run: startImporting,
	Summary: "Suspend expiry and eviction while this connection lasts, for redoubt import."}

func startImporting(c *cmd.Context) error {
	s := sessionOf(c)
	if s.importState == notImporting {
		s.worker.engine.ChangeStanding(func(next *Standing) { next.importers++ })
		s.worker.readStanding()
	}
	s.importState = importing
	c.Reply.OK()
	return nil
}

func (s *session) stopImporting() {
	if s.importState != notImporting {
		s.importState = notImporting
		s.worker.engine.ChangeStanding(func(next *Standing) { next.importers-- })
	}
}

func (s *session) haltImport() {
	if s.importState == importing {
		s.importState = importHalted
	}
}

// prepareDuringImport lets other clients' reads delete nothing. Their writes must, or a replay would differ.
func (w *worker) prepareDuringImport(spec *cmd.Spec) {
	switch w.chooseExpiry(); {
	case w.session.importState == importing:
		w.Keys.Expiry = keyspace.KeepExpired
	case spec.Flags&cmd.Write == 0:
		w.Keys.Expiry = keyspace.HideExpired
	}
}
