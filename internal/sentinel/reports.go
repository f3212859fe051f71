package sentinel

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/version"
)

var reportCommands = []cmd.Spec{
	{Name: "info", Arity: -1, Categories: cmd.Dangerous, Run: handler((*session).info)},
	{Name: "role", Arity: 1, Flags: cmd.Fast, Categories: cmd.Administrative | cmd.Dangerous, Run: handler((*session).role)},
	{Name: "command", Arity: -1, Categories: cmd.OnConnection, Run: handler((*session).commandInfo), Subcommands: cmd.InCategory(cmd.OnConnection, []cmd.Spec{
		{Name: "count", Arity: 2, Run: handler((*session).commandCount),
			Summary: "Count the commands."},
		{Name: "info", Arity: -2, Run: handler((*session).commandInfo),
			Syntax: "[name [name ...]]", Summary: "Describe some commands, or all."},
	})},
}

func (s *session) role() error {
	s.Reply.Array(2)
	s.Reply.BulkString(asSentinel)
	s.Reply.Array(1)
	s.Reply.BulkString(s.server.Settings.Current().Group.Name)
	return nil
}

func (s *session) info() error {
	p := s.server.observe()
	var text []byte
	section := func(title string, fields ...any) {
		isAsked := func(arg []byte) bool {
			return slices.Contains([]string{cmd.Lower([]byte(title)), "default", "all", "everything"}, cmd.Lower(arg))
		}
		if len(s.Args) > 1 && !slices.ContainsFunc(s.Args[1:], isAsked) {
			return
		}
		if len(text) > 0 {
			text = append(text, "\r\n"...)
		}
		text = fmt.Appendf(text, "# %s\r\n", title)
		for field := range slices.Chunk(fields, 2) {
			text = fmt.Appendf(text, "%s:%v\r\n", field...)
		}
	}
	port, uptime := 0, time.Since(s.server.startedAt)
	if tcp, isTCP := s.conn.LocalAddr().(*net.TCPAddr); isTCP {
		port = tcp.Port
	}
	section("Server", "redis_version", version.Redis, "redoubt_version", version.Redoubt, "redis_mode", asSentinel,
		"os", runtime.GOOS+" "+runtime.GOARCH, "arch_bits", strconv.IntSize, "process_id", os.Getpid(), "run_id", p.self.Long(), "tcp_port", port,
		"uptime_in_seconds", int64(uptime.Seconds()), "uptime_in_days", int64(uptime.Hours()/24))
	section("Clients", "connected_clients", s.server.clients.Load(), "maxclients", s.server.maxClients())
	section("Sentinel", p.summary()...)
	s.Reply.Verbatim(text)
	return nil
}

func (p *picture) summary() []any {
	voters := []any{"sentinel_voters", p.voters, "sentinel_live_voters", p.liveVoters}
	if p.primary == nil {
		return append([]any{"sentinel_masters", 0}, voters...)
	}
	return slices.Concat([]any{"sentinel_masters", 1}, voters, []any{"master0", fmt.Sprintf("name=%s,status=%s,address=%s:%s,slaves=%d,sentinels=%d",
		p.primary.name, p.status(), p.primary.host, p.primary.port, len(p.replicas), len(p.sentinels)+1)})
}

// status is what monitors compare with "ok", so it is that only when nobody has to act.
func (p *picture) status() string {
	switch {
	case p.isDownForAll():
		return "odown"
	case !p.primary.IsLive:
		return "sdown"
	case !p.IsServing:
		return "waiting"
	case !p.CanFailOver:
		return "nofailover"
	}
	return "ok"
}

func (s *session) commandCount() error {
	s.Reply.Int(len(s.server.table.Commands()))
	return nil
}

func (s *session) commandInfo() error {
	specs := s.server.table.Commands()
	if len(s.Args) > 2 {
		specs = nil
		for _, name := range s.Args[2:] {
			specs = append(specs, s.server.table.Find(name))
		}
	}
	s.Reply.Array(len(specs))
	for _, spec := range specs {
		if spec == nil {
			s.Reply.Null()
		} else {
			s.describeCommand(spec)
		}
		if len(s.Reply.Bytes) >= flushBytes && s.flush() != nil {
			s.isOver = true
			break
		}
	}
	return nil
}

// describeCommand is brief, since no command here has keys or tips.
func (s *session) describeCommand(spec *cmd.Spec) {
	statuses := func(prefix string, names ...string) {
		s.Reply.Set(len(names))
		for _, name := range names {
			s.Reply.Status(prefix + name)
		}
	}
	s.Reply.Array(10)
	s.Reply.BulkString(spec.FullName)
	s.Reply.Int(spec.Arity)
	statuses("", spec.Flags.Names()...)
	for range 3 { // the first key, the last, and the step
		s.Reply.Int(0)
	}
	statuses("@", spec.Categories.Names()...)
	s.Reply.Set(0)
	s.Reply.Set(0)
	s.Reply.Array(len(spec.Subcommands))
	for i := range spec.Subcommands {
		s.describeCommand(&spec.Subcommands[i])
	}
}
