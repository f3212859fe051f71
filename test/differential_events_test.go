package test

import (
	"slices"
	"strings"

	"redoubt/test/harness"
)

// listeners hear the keyspace notifications of each server.
type listeners struct{ ours, redis *harness.Client }

func listen(server *harness.Server) *harness.Client {
	c := server.Connect()
	c.Must("CONFIG", "SET", "notify-keyspace-events", "KEAnm")
	c.Must("PSUBSCRIBE", "*")
	return c
}

const markChannel = "mark"

// doAndHear returns a command's reply and its notifications. Marks around the
// command tell those from what the test's own questions have caused.
func doAndHear(c, listener *harness.Client, args []string) (reply harness.Reply, heard string) {
	c.Send(harness.Encode("PUBLISH", markChannel, "begin") + harness.Encode(args...) + harness.Encode("PUBLISH", markChannel, "end"))
	c.Receive()
	reply = c.Receive()
	c.Receive()

	var lines []string
	for {
		message := listener.Receive().Texts()[2:]
		switch channel, text := message[0], message[1]; {
		case channel == markChannel && text == "begin":
			lines = nil
		case channel == markChannel:
			return reply, strings.Join(lines, ", ")
		case isComparable(args, channel, text):
			lines = append(lines, harness.Quote(message))
		}
	}
}

// isComparable leaves out the notifications on which the servers need not agree.
func isComparable(args []string, channel, text string) bool {
	_, name, _ := strings.Cut(channel, ":")
	key, command := text, strings.ToUpper(args[0])
	if strings.HasPrefix(channel, "__keyspace") {
		name, key = key, name
	}
	switch {
	case name == "expired": // a server may sweep at any moment
		return false
	case name == "xtrim": // how much "~" trims depends on packing
		return !slices.Contains(args, "~")
	case name == "keymiss" && strings.HasPrefix(command, "SORT"): // patterns are followed in the order of a hash table
		return key == args[1]
	}
	return true
}

// bothHeard is both, and also compares the notifications.
func (p *pair) bothHeard(forOurs, forRedis []string) (ours, redis harness.Reply) {
	ours, got := doAndHear(p.ours, p.listeners.ours, forOurs)
	redis, want := doAndHear(p.redis, p.listeners.redis, forRedis)
	if got != want {
		p.t.Fatalf("the notifications differ%s\nthe replies are%s", harness.Difference(got, want), harness.Difference(ours.String(), redis.String()))
	}
	return ours, redis
}
