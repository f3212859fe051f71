package engine

import (
	"time"

	"redoubt/internal/config"
)

// eviction is the engine's state for keeping within maxmemory.
type eviction struct{}

// makeRoom comes before every batch, with no lock held. It reports whether
// commands that take more memory must be refused.
func (r *runner) makeRoom(*config.Config) (full bool) { return false }

// tidyMemory is the housekeeper's, and may use e.sweeper.
func (e *Engine) tidyMemory(time.Time) {}
