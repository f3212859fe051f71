package test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"redoubt/test/harness"
)

func addBallast(c *harness.Client) {
	inBatches(c, ballastKeys, "MSET", func(i int) []string { return []string{"ballast" + strconv.Itoa(i), "value"} })
}

// inBatches sends a variadic command with the arguments of count items.
func inBatches(c *harness.Client, count int, command string, item func(i int) []string) {
	const batch = 500
	var commands [][]string
	for first := 0; first < count; first += batch {
		args := strings.Fields(command)
		for i := first; i < min(first+batch, count); i++ {
			args = append(args, item(i)...)
		}
		commands = append(commands, args)
	}
	c.Pipeline(commands)
}

// writer is a pipelining client whose steps, numbered from 1, leave evidence
// of any write that is lost, repeated, reordered or split.
type writer struct {
	name         string
	acknowledged atomic.Int64 // writes, of which each step has writesPerStep
}

const writesPerStep = 3

func (w *writer) step(n int) string {
	number := strconv.Itoa(n)
	return harness.Encode("MSET", w.name+":left", number, w.name+":"+number, "", w.name+":right", number) +
		harness.Encode("RPUSH", w.name+":list", number) +
		harness.Encode("HINCRBY", "steps", w.name, "1")
}

// run writes until the connection breaks.
func (w *writer) run(t *testing.T, c *harness.Client) {
	const depth = 8
	for n := 1; ; n += depth {
		var requests strings.Builder
		for i := range depth {
			requests.WriteString(w.step(n + i))
		}
		if c.Write(requests.String()) != nil {
			return
		}
		for range depth * writesPerStep {
			reply, err := c.Read()
			if err != nil {
				return
			}
			if reply.IsError() {
				t.Errorf("%s: %v", w.name, reply)
				return
			}
			w.acknowledged.Add(1)
		}
	}
}

// survivors checks that the server holds a prefix of the writer's writes, and
// returns its length, and the number of keys that it made.
func (w *writer) survivors(t *testing.T, c *harness.Client) (writes, keys int64) {
	t.Helper()
	sets, right := c.Must("GET", w.name+":left").Int(), c.Must("GET", w.name+":right").Int()
	if sets != right {
		t.Fatalf("%s: an MSET was split: one key has %d and another %d", w.name, sets, right)
	}
	c.Expect(":1", "EXISTS", fmt.Sprint(w.name, ":", sets), fmt.Sprint(w.name, ":", sets+1))
	list := c.Must("LRANGE", w.name+":list", "0", "-1").Items
	for i, element := range list {
		if element.Int() != int64(i+1) {
			t.Fatalf("%s: element %d of the list is %v", w.name, i+1, element)
		}
	}
	pushes, increments := int64(len(list)), c.Must("HGET", "steps", w.name).Int()
	if sets < pushes || pushes < increments || increments < sets-1 {
		t.Fatalf("%s: %d MSETs, %d RPUSHes and %d HINCRBYs are no prefix of what was sent", w.name, sets, pushes, increments)
	}
	return sets + pushes + increments, sets + 3
}

// load is a group of writers.
type load struct {
	writers []*writer
	running sync.WaitGroup
}

// startLoad returns once every writer has had steps acknowledged.
func startLoad(t *testing.T, server *harness.Server, name string) *load {
	t.Helper()
	l := &load{}
	t.Cleanup(l.running.Wait) // after the connections close
	for i := range 6 {
		w, c := &writer{name: fmt.Sprint(name, "-writer", i)}, server.Connect()
		l.writers = append(l.writers, w)
		l.running.Go(func() { w.run(t, c) })
	}
	for _, w := range l.writers {
		harness.Eventually(t, "writes to be acknowledged", func() bool { return t.Failed() || w.acknowledged.Load() >= writesPerStep })
	}
	return l
}

// expectSurvived checks a restarted server for every acknowledged write, and
// returns the number of keys that the load left.
func (l *load) expectSurvived(t *testing.T, c *harness.Client) (keys int64) {
	t.Helper()
	l.running.Wait()
	for _, w := range l.writers {
		writes, itsKeys := w.survivors(t, c)
		if writes < w.acknowledged.Load() {
			t.Fatalf("%s: %d writes were acknowledged, but %d survive", w.name, w.acknowledged.Load(), writes)
		}
		keys += itsKeys
	}
	return keys
}
