package engine

import (
	"errors"
	"net"
	"slices"
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/hashslot"
	"redoubt/internal/types"
)

// The errors of a cluster. ErrNoCluster is how clients tell that a server is not in one.
const (
	ErrNoCluster     cmd.Error = "ERR This instance has cluster support disabled"
	ErrSlotNotServed cmd.Error = "CLUSTERDOWN Hash slot not served"
	ErrShardIsDown   cmd.Error = "CLUSTERDOWN The cluster is down"

	errCrossSlot cmd.Error = "CROSSSLOT Keys in request don't hash to the same slot"
	errTryAgain  cmd.Error = "TRYAGAIN Multiple keys request during rehashing of slot"
)

var errSlotIsHeld = errors.New("the slot is changing hands")

var routingCommands = cmd.InCategory(cmd.OnConnection, []cmd.Spec{
	{Name: "asking", Arity: 1, Flags: cmd.Fast, Run: setRouting(func(s *session) { s.asking = true }),
		Summary: "Follow an ASK redirection with the next command."},
	{Name: "readonly", Arity: 1, Flags: anyTime | cmd.Fast, Run: setRouting(func(s *session) { s.readsReplica = true }),
		Summary: "Have a replica in a cluster answer reads, rather than redirect them."},
	{Name: "readwrite", Arity: 1, Flags: anyTime | cmd.Fast, Run: setRouting(func(s *session) { s.readsReplica = false }),
		Summary: "Undo READONLY."},
})

func setRouting(set func(*session)) func(*cmd.Context) error {
	return func(c *cmd.Context) error {
		if !c.Keys.HasSlots() {
			return ErrNoCluster
		}
		set(sessionOf(c))
		c.Reply.OK()
		return nil
	}
}

// isRedirection reports an error that a cluster's client acts on by itself.
func isRedirection(err error) bool {
	code, _, _ := strings.Cut(err.Error(), " ")
	return slices.Contains([]string{"MOVED", "ASK", "TRYAGAIN", "CROSSSLOT", "CLUSTERDOWN"}, code)
}

// routesBeforeJoining serve nothing.
func routesBeforeJoining() *Routes {
	return &Routes{Redirect: func(int, bool, bool) error { return ErrSlotNotServed }}
}

func (s *session) isOverTLS() bool {
	local, isTCP := s.conn.LocalAddr().(*net.TCPAddr)
	return isTCP && local.Port == s.worker.engine.Settings.Current().TLS.Port
}

// IsOverTLS says which of a node's ports the client is to be told.
func (c Client) IsOverTLS() bool { return c.session.isOverTLS() }

// LocalAddr is where the client has reached this server.
func (c Client) LocalAddr() net.Addr { return c.session.conn.LocalAddr() }

// route returns why a request is not for this node, or not just now.
func (w *worker) route(request *cmd.Request, queueing bool) error {
	s, flags, place := w.session, w.demand.flags, w.demand.place
	if !s.usesData.Load() && (place.HasKeys || flags&usesData != 0 || usesLibraries(request.Spec)) {
		s.usesData.Store(true)
	}
	if queueing && !w.standing.routes.isPlain(place) {
		w.holdAlso(request.Stripes) // to look for its keys
	}
	requests := [...]cmd.Request{*request}
	var err error
	switch routes := w.standing.routes; {
	case flags&cmd.RunsScript != 0 && routes.holdsAny && !routes.HeldTooLong:
		err = errSlotIsHeld // it may use keys that it does not declare
	case request.Spec == w.engine.exec && s.transaction != nil:
		err = w.locate(place, flags, s.transaction.queued)
	default:
		err = w.locate(place, flags, requests[:])
	}
	if queueing && errors.Is(err, errSlotIsHeld) {
		return nil
	}
	return err
}

// locate is asked under the locks of the requests' keys.
func (w *worker) locate(place cmd.Place, flags cmd.Flags, requests []cmd.Request) error {
	s, routes, slot := w.session, w.standing.routes, int(place.Slot)
	isPrimary := w.standing.Role == Primary
	mayServe := routes.Leads || w.standing.Role == Replica && w.mayAnswerAsReplica(slot, flags)
	switch {
	case routes.holdsBack(requests):
		return routes.whyHeld()
	case !place.HasKeys || isPrimary && routes.isPlain(place):
		return nil
	case place.IsSplit:
		return errCrossSlot
	case routes.Held.Has(slot):
		return routes.whyHeld()
	case routes.Leads && !isPrimary && routes.shown.Has(slot):
		return errSlotIsHeld
	case !mayServe || !routes.shown.Has(slot):
		return routes.Redirect(slot, false, s.isOverTLS())
	case !routes.Migrating.Has(slot) && !routes.Importing.Has(slot), routes.Leads && len(requests) == 1 && requests[0].Spec.Name == "migrate":
		return nil
	}
	present, missing, areSeveral := w.findKeys(requests)
	switch isImporting := routes.Importing.Has(slot); {
	case isImporting && (!routes.Leads || !s.asking && flags&cmd.Asking == 0):
		return routes.Redirect(slot, false, s.isOverTLS())
	case !missing || isImporting && !areSeveral:
		return nil
	case isImporting || present:
		return errTryAgain
	}
	return routes.Redirect(slot, true, s.isOverTLS())
}

// mayAnswerAsReplica leaves SPUBLISH to the primary, whose log carries it to every copy.
// For reads it asks the log, which may be ahead of the Routes or behind them.
func (w *worker) mayAnswerAsReplica(slot int, flags cmd.Flags) bool {
	if flags&cmd.PubSub != 0 && flags&usesData == 0 {
		return flags&cmd.MayReplicate == 0
	}
	return w.session.readsReplica && flags&cmd.Write == 0 && !w.standing.Unavailable && w.engine.Data.HasWhole(slot)
}

func (w *worker) findKeys(requests []cmd.Request) (present, missing, areSeveral bool) {
	var first string
	for i := range requests {
		if request := &requests[i]; request.Spec.Flags&cmd.PubSub == 0 {
			for key := range request.Spec.KeysIn(request.Args) {
				if !present && !missing {
					first = string(key)
				}
				exists := w.peek(dbKey{name: string(key)}) != types.None
				present, missing, areSeveral = present || exists, missing || !exists, areSeveral || string(key) != first
			}
		}
	}
	return present, missing, areSeveral
}

// Locate implements script.Host.
func (s *session) Locate(spec *cmd.Spec, args [][]byte, mayCrossSlots bool) error {
	w, requests := s.worker, [...]cmd.Request{{Spec: spec, Args: args}}
	var place cmd.Place
	for key := range spec.KeysIn(args) {
		place.Add(cmd.PlaceOf(hashslot.Of(key)))
	}
	if w.locate(place, spec.Flags, requests[:]) != nil {
		return cmd.Error("ERR Script attempted to access a non local key in a cluster node")
	}
	all := w.script.place
	if all.Add(place); mayCrossSlots {
		return nil
	} else if all.IsSplit {
		return cmd.Error("ERR Script attempted to access keys that do not hash to the same slot")
	}
	w.script.place = all
	return nil
}
