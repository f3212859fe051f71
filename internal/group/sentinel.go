package group

import "redoubt/internal/config"

// UsesTLS reports whether the addresses that the group gives to clients take TLS.
func UsesTLS(settings *config.Config) bool { return usesTLS(settings) }

// HasLostPrimary reports that the primary is silent, and not only to this node.
func (g *Group) HasLostPrimary() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.machine.HasLostPrimary(0)
}
