package engine

import (
	"sync"
	"sync/atomic"
	"time"

	cmd "redoubt/internal/command"
)

// pause is the state of CLIENT PAUSE. While it lasts, no key is expired or evicted.
type pause struct {
	level atomic.Int32

	mu    sync.Mutex
	until time.Time
}

const (
	pauseNothing = iota
	pauseWrites
	pauseAll
)

// clientPause holds every lock, so no write is still running when it replies.
func clientPause(c *cmd.Context) error {
	level := int32(pauseAll)
	switch {
	case len(c.Args) > 4:
		return c.ErrSubcommandSyntax()
	case len(c.Args) == 4 && cmd.Is(c.Args[3], "write"):
		level = pauseWrites
	case len(c.Args) == 4 && !cmd.Is(c.Args[3], "all"):
		return cmd.Error("ERR CLIENT PAUSE mode must be WRITE or ALL")
	}
	length, err := c.TimeoutInMilliseconds(c.Args[2])
	if err != nil {
		return err
	}
	e := sessionOf(c).worker.engine
	p := &e.pause
	p.mu.Lock()
	defer p.mu.Unlock()
	p.level.Store(max(level, p.level.Load()))
	if until := time.Now().Add(length); until.After(p.until) {
		p.until = until
		time.AfterFunc(length, func() { e.endPause(until) })
	}
	c.Reply.OK()
	return nil
}

func clientUnpause(c *cmd.Context) error {
	sessionOf(c).worker.engine.endPause(time.Time{})
	c.Reply.OK()
	return nil
}

// endPause ends the pause that was to last until then, or with the zero time any.
func (e *Engine) endPause(until time.Time) {
	p := &e.pause
	p.mu.Lock()
	if until.IsZero() || until.Equal(p.until) {
		p.until = time.Time{}
		p.level.Store(pauseNothing)
	}
	p.mu.Unlock()
	e.parking.wake()
}
