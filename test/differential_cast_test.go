package test

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

const castSize = 6

func protocolOf(actor int) int { return 2 + actor%2 }

// cast is the clients of one server. It learns that one has received all that
// it is due from the echo of a PING, and that one is blocked from CLIENT LIST.
type cast struct {
	t          *testing.T
	server     *harness.Server
	director   *harness.Client
	actors     [castSize]*actor
	hasBlocked bool
}

type actor struct {
	*harness.Client
	id             string
	inbox          chan harness.Reply
	ended          error // why the inbox was closed
	received       []harness.Reply
	blocked, woken bool
}

const endOfTurn = "end of turn"

func newCast(t *testing.T, server *harness.Server) *cast {
	c := &cast{t: t, server: server, director: server.Connect()}
	for i := range c.actors {
		c.connect(i)
	}
	return c
}

func (c *cast) connect(i int) {
	a := &actor{Client: c.server.Connect(), inbox: make(chan harness.Reply)}
	a.Must("HELLO", strconv.Itoa(protocolOf(i)))
	a.id = a.Must("CLIENT", "ID").Text
	c.actors[i] = a
	go func() {
		defer close(a.inbox)
		for {
			reply, err := a.Read()
			if os.IsTimeout(err) { // it may be blocked for as long as the test runs
				continue
			} else if err != nil {
				a.ended = err
				return
			}
			select {
			case a.inbox <- reply:
			case <-c.t.Context().Done():
				return
			}
		}
	}()
}

func (c *cast) reconnect(i int) {
	old := c.actors[i]
	old.Close()
	harness.Eventually(c.t, "a closed client to go", func() bool { _, listed := c.flags()[old.id]; return !listed })
	c.connect(i)
}

// flags returns the flags of each client, by ID.
func (c *cast) flags() map[string]string {
	flags := map[string]string{}
	for _, match := range listedClient.FindAllStringSubmatch(c.director.Must("CLIENT", "LIST").Text, -1) {
		flags[match[1]] = match[2]
	}
	return flags
}

var listedClient = regexp.MustCompile(`(?m)^id=(\d+) .* flags=(\S+)`)

// start sends commands, in which "$N" stands for the ID of an actor.
func (c *cast) start(i int, commands [][]string) {
	var requests string
	for _, args := range commands {
		args = slices.Clone(args)
		for at, arg := range args {
			if len(arg) == 2 && arg[0] == '$' {
				args[at] = c.actors[arg[1]-'0'].id
			}
		}
		requests += harness.Encode(args...)
	}
	c.actors[i].Send(requests + harness.Encode("PING", endOfTurn))
}

// finishWithin reports whether an actor's turn has ended.
func (c *cast) finishWithin(i int, patience time.Duration) bool {
	a, timeout := c.actors[i], time.After(patience)
	for {
		select {
		case reply, open := <-a.inbox:
			if !open {
				c.t.Fatalf("%s, client%d, after %v: %v", c.server.Program, i, a.received, a.ended)
			}
			if slices.Contains(reply.Texts(), endOfTurn) {
				return true
			}
			a.received = append(a.received, reply)
		case <-timeout:
			return false
		}
	}
}

func (c *cast) finish(i int) {
	if !c.finishWithin(i, harness.Patience) {
		c.t.Fatalf("%s left client%d waiting after %v", c.server.Program, i, c.actors[i].received)
	}
}

func (c *cast) finishOrBlock(i int) {
	a := c.actors[i]
	harness.Eventually(c.t, "a command to finish or block", func() bool {
		if c.finishWithin(i, time.Millisecond) {
			return true
		}
		a.blocked = strings.Contains(c.flags()[a.id], "b")
		c.hasBlocked = c.hasBlocked || a.blocked
		return a.blocked
	})
}

// settle describes what each actor has received since it was last asked.
func (c *cast) settle() (received [castSize]string) {
	if slices.ContainsFunc(c.actors[:], func(a *actor) bool { return a.blocked }) {
		flags := c.flags()
		for i, a := range c.actors {
			if a.blocked && !strings.Contains(flags[a.id], "b") {
				a.blocked = false
				c.finish(i)
				a.woken = true
			}
		}
	}
	for i, a := range c.actors {
		if !a.blocked {
			c.start(i, nil)
		}
	}
	for i, a := range c.actors {
		if received[i] = "blocked"; !a.blocked {
			c.finish(i)
			received[i] = a.takeReceived(c.hasBlocked)
		}
	}
	return received
}

// takeReceived puts a woken reply last. Redis sends it between the pushes that
// came before it and those that it caused, and we send it after both.
func (a *actor) takeReceived(mayRepeat bool) string {
	frames := a.received
	if at := slices.IndexFunc(frames, func(frame harness.Reply) bool { return frame.Type != '>' }); a.woken && at >= 0 {
		frames = slices.Concat(frames[:at], frames[at+1:], frames[at:at+1])
	}
	a.received, a.woken = nil, false
	return describe(frames, mayRepeat)
}

// describe writes frames in their order, apart from what Redis leaves to its hash tables.
// A broadcast mayRepeat a key that a push and the pop that it woke both changed, which Redis names once.
func describe(frames []harness.Reply, mayRepeat bool) string {
	var lines, invalidated []string
	for len(frames) > 0 {
		if keys, ok := invalidation(frames[0]); ok {
			invalidated, frames = append(invalidated, keys...), frames[1:]
			continue
		}
		run := 1
		for run < len(frames) && anyOrderAmong(frames[0]) != "" && anyOrderAmong(frames[run]) == anyOrderAmong(frames[0]) {
			run++
		}
		// Counts of subscriptions stay in place while the names beside them are sorted.
		var names []string
		for _, frame := range frames[:run] {
			if anyOrderAmong(frame) != "" {
				names = append(names, frame.Items[1].String())
				frame.Items[1] = harness.Reply{Type: '+', Text: "_"}
			}
			lines = append(lines, frame.String())
		}
		slices.Sort(names)
		lines, frames = append(lines, names...), frames[run:]
	}
	if slices.Sort(invalidated); mayRepeat {
		invalidated = slices.Compact(invalidated)
	}
	return strings.Join(slices.Concat(lines, invalidated), ", ")
}

// anyOrderAmong gives the same text for frames whose channels or patterns may come in any order.
func anyOrderAmong(frame harness.Reply) string {
	switch items := frame.Items; {
	case len(items) == 3 && strings.HasSuffix(items[0].Text, "unsubscribe"):
		return items[0].Text
	case len(items) == 4 && items[0].Text == "pmessage":
		return harness.Quote([]string{items[2].Text, items[3].Text})
	}
	return ""
}

// invalidation splits a message of CLIENT TRACKING into one for each key.
func invalidation(frame harness.Reply) (perKey []string, ok bool) {
	last := len(frame.Items) - 1
	if last == 1 && frame.Items[0].Text == "tracking-redir-broken" {
		return []string{frame.Items[0].Text}, true // without the ID, which is each server's own
	}
	if last < 1 || frame.Items[0].Text != "invalidate" && (frame.Items[0].Text != "message" || frame.Items[1].Text != "__redis__:invalidate") {
		return nil, false
	}
	keys := frame.Items[last].Items
	if frame.Items[last].Null { // which Redis writes in the protocol of the client that redirects
		return []string{string(frame.Type) + "invalidate all"}, true
	}
	for i := range keys {
		frame.Items[last].Items = keys[i : i+1]
		perKey = append(perKey, frame.String())
	}
	return perKey, true
}
