package admin

import (
	"fmt"
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/memory"
)

// symptoms are what MEMORY DOCTOR goes by, in bytes.
type symptoms struct {
	footprint
	resident, compactable, limit, system int64
	evicts                               bool // whatever the keys are
}

func (a *Admin) memoryDoctor(c *cmd.Context) error {
	settings := a.Settings.Current()
	c.Reply.Verbatim([]byte(symptoms{
		footprint: a.footprint(), resident: memory.ResidentBytes(), compactable: a.slabs().SpareBytes,
		limit: settings.MaxMemoryBytes, system: memory.SystemBytes(), evicts: strings.HasPrefix(settings.EvictionPolicy, "allkeys-"),
	}.diagnosis()))
	return nil
}

func (s symptoms) diagnosis() string {
	const notableBytes = 32 << 20
	var findings []string
	finding := func(found bool, format string, bytes int64) {
		if found {
			findings = append(findings, fmt.Sprintf(format, bytes>>20))
		}
	}
	finding(s.limit != 0 && !s.evicts && s.total()-s.clients > s.limit-s.limit/10,
		"Memory is near the limit of %d MB, where writes fail unless maxmemory-policy finds a key to evict. Raise maxmemory, or delete keys.", s.limit)
	finding(s.system != 0 && max(s.limit, s.resident) > s.system-s.system/5,
		"The server uses, or may use, most of this machine's %d MB. Set maxmemory below four fifths of that.", s.system)
	finding(s.clients > max(notableBytes, s.data/4),
		"Clients' buffers hold %d MB. CLIENT LIST shows whose.", s.clients)
	finding(s.compactable > max(notableBytes, s.data/8),
		"Deleted keys have left holes of %d MB, which are being compacted in the background.", s.compactable)
	idle := s.resident - s.total() - s.compactable
	finding(idle > max(notableBytes, s.total()/2),
		"%d MB are resident without holding data. MEMORY PURGE gives back what is free, and MEMORY MALLOC-STATS shows the rest.", idle)
	if len(findings) == 0 {
		return fmt.Sprintf("Nothing is amiss: %d MB are in use, and %d MB are resident.\n", s.total()>>20, s.resident>>20)
	}
	return strings.Join(findings, "\n") + "\n"
}
