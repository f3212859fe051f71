package engine

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/words"
)

var monitorCommand = cmd.Spec{Name: "monitor", Arity: 1, Flags: ownConnection | cmd.Admin, Run: monitor,
	Summary: "Be shown every command that clients run."}

// monitors is the clients that are shown every command.
type monitors struct {
	mu  sync.Mutex // orders changes
	all atomic.Pointer[[]*session]
}

func (s *session) setMonitoring(on bool) {
	if s.monitoring == on {
		return
	}
	m := &s.worker.engine.monitors
	m.mu.Lock()
	defer m.mu.Unlock()
	var next []*session
	if all := m.all.Load(); all != nil {
		next = slices.DeleteFunc(slices.Clone(*all), func(other *session) bool { return other == s })
	}
	if s.monitoring = on; on {
		next = append(next, s)
	}
	if len(next) == 0 {
		m.all.Store(nil)
	} else {
		m.all.Store(&next)
	}
}

func monitor(c *cmd.Context) error {
	switch s := sessionOf(c); {
	case s.worker.inTransaction:
		return cmd.Error("ERR MONITOR isn't allowed for DENY BLOCKING client")
	case !s.monitoring:
		s.setMonitoring(true)
		c.Reply.OK()
	}
	return nil
}

func (w *worker) showMonitors(request *cmd.Request) {
	if all := w.engine.monitors.all.Load(); all != nil && request.Spec.Flags&(cmd.Admin|cmd.SkipMonitor) == 0 {
		w.show(request, *all)
	}
}

func (w *worker) show(request *cmd.Request, to []*session) {
	now, client := time.Now(), w.session.addr
	if w.InScript {
		client = "lua"
	} else if w.session.isUnix() {
		client = "unix:" + w.session.conn.LocalAddr().String()
	}
	line := fmt.Appendf(nil, "+%d.%06d [%d %s]", now.Unix(), now.Nanosecond()/1e3, w.Keys.DB, client)
	for _, arg := range redact(request.Spec, request.Args) {
		line = words.AppendQuoted(append(line, ' '), arg)
	}
	line = append(line, "\r\n"...)
	for _, s := range to {
		s.post(letter{verbatim, line}, 0)
	}
}
