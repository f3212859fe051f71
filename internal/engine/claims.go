package engine

// logClaim has the log say what the Routes do, if this is a primary that may log. The caller holds every lock, and flushes afterwards.
func (e *Engine) logClaim() {
	standing := e.standing.Load()
	if standing.routes == nil || standing.Role != Primary || standing.Frozen || e.Loading() {
		return
	}
	if claim := standing.routes.Claim; claim != nil && !claim.Repeats(e.Data.Claim()) {
		e.Store.AppendVerbatim(claim.Command())
		e.Data.NoteClaim(claim)
	}
}

// Thaw calls open, which ends a Frozen standing. A claim that could not be logged meanwhile comes before any write.
func (e *Engine) Thaw(open func()) {
	if !e.space.HasSlots() {
		open()
		return
	}
	e.Data.WithAllKeys(func() {
		open()
		e.logClaim()
	})
}
