package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// clients is the sessions of all loops.
type clients struct {
	mu     sync.Mutex
	byID   map[int64]*session
	lastID int64

	idleCheckedAt time.Time // the housekeeper's own
}

func (c *clients) add(s *session, limit int) (added bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.byID) >= limit {
		return false
	}
	if c.byID == nil {
		c.byID = make(map[int64]*session)
	}
	c.lastID++
	s.id, c.byID[c.lastID] = c.lastID, s
	return true
}

func (c *clients) remove(s *session) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byID, s.id)
}

// kill forgets a session at once, although its loop may close it a little later.
func (c *clients) kill(s *session) {
	c.remove(s)
	s.conn.Kill()
}

func (c *clients) find(id int64) *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byID[id]
}

func (c *clients) all() []*session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.AppendSeq(make([]*session, 0, len(c.byID)), maps.Values(c.byID))
}

func (c *clients) oldestFirst() []*session {
	all := c.all()
	slices.SortFunc(all, func(a, b *session) int { return cmp.Compare(a.id, b.id) })
	return all
}

func (c *clients) closeIdle(now time.Time, timeout time.Duration) {
	if timeout == 0 || now.Sub(c.idleCheckedAt) < time.Second {
		return
	}
	c.idleCheckedAt = now
	for _, s := range c.all() {
		if _, unsent := s.conn.Buffered(); unsent != s.unsentBytes {
			s.unsentBytes, s.tookReplyAt = unsent, now
		}
		if seen := s.seen(); !seen.waiting && now.Sub(seen.activeAt) > timeout && now.Sub(s.tookReplyAt) > timeout {
			c.kill(s)
		}
	}
}

// ClientCensus sums up the connected clients.
type ClientCensus struct {
	Connected, Waiting            int
	BufferedBytes                 int64
	MaxInputBytes, MaxOutputBytes int64
}

// Clients takes a census of the clients.
func (e *Engine) Clients() (census ClientCensus) {
	for _, s := range e.clients.all() {
		input, output := s.conn.Buffered()
		census.Connected++
		census.BufferedBytes += input + output
		census.MaxInputBytes, census.MaxOutputBytes = max(census.MaxInputBytes, input), max(census.MaxOutputBytes, output)
		if s.seen().waiting {
			census.Waiting++
		}
	}
	return census
}
