package transcript

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// Player sends the steps of one transcript to one server, in one protocol.
type Player struct {
	t           testing.TB
	server      *harness.Server
	protocol    int
	connections map[string]*harness.Client
	variables   map[string]string
}

// NewPlayer returns a player whose connections speak the given version of RESP.
func NewPlayer(t testing.TB, server *harness.Server, protocol int) *Player {
	return &Player{t, server, protocol, map[string]*harness.Client{}, map[string]string{}}
}

// Play returns the reply to a step, as a transcript would hold it.
func (p *Player) Play(step *Step) string {
	p.t.Helper()
	if step.Section != "" {
		p.connection("").Must("FLUSHALL")
		p.connection("").Must("SELECT", "0")
	}
	c := p.connection(step.Connection)
	args := slices.Clone(step.Args)
	for i, arg := range args {
		if value, ok := p.variables[arg]; ok {
			args[i] = value
		}
	}
	if step.mark.name == "scan" {
		return c.Scan(args...).String()
	}
	reply, err := c.Try(args...)
	if harness.IsHangUp(err) {
		delete(p.connections, step.Connection)
		return "closed"
	}
	if err != nil {
		p.t.Fatalf("line %d: %s: %v", step.Line, step.Text, err)
	}
	switch step.mark.name {
	case "as":
		p.variables["$"+step.mark.argument] = reply.Text
	case "await":
		c.AwaitPersistence()
	}
	return step.mark.render(reply)
}

func (p *Player) connection(name string) *harness.Client {
	p.t.Helper()
	if c := p.connections[name]; c != nil {
		return c
	}
	c := p.server.Connect()
	// Behind a password, the transcript has to say HELLO itself.
	if reply := c.Do("HELLO", strconv.Itoa(p.protocol)); reply.IsError() && !strings.HasPrefix(reply.Text, "NOAUTH") {
		p.t.Fatalf("HELLO %d: %v", p.protocol, reply)
	}
	p.connections[name] = c
	p.variables["$"+name+".addr"] = c.Conn.LocalAddr().String()
	p.variables["$server.addr"] = p.server.Addr()
	return c
}
