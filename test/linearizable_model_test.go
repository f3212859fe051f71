package test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/anishathalye/porcupine"
)

// sharedData is what a server that ran one command at a time would hold.
type sharedData struct {
	x, y    string
	queues  [3]string // a character for each element: the lists a and b, and the sorted set z
	watches uint      // a bit for each client that watches x
	spoiled uint      // and for each whose x has changed since
}

const (
	listA = iota
	listB
	sortedZ
)

// operation is some commands, and what the last one replies if they take effect at one moment.
type operation struct {
	commands [][]string
	apply    func(*sharedData) (texts string)
}

var oneAtATime = porcupine.Model{
	Init: func() any { return sharedData{} },
	Step: func(state, input, output any) (bool, any) {
		data := state.(sharedData)
		texts := input.(operation).apply(&data)
		return texts == output, data
	},
}

func (d *sharedData) set(x, y string) { d.x, d.y, d.spoiled = x, y, d.spoiled|d.watches }

func (d *sharedData) pop(queue int) (element string) {
	if d.queues[queue] != "" {
		element, d.queues[queue] = d.queues[queue][:1], d.queues[queue][1:]
	}
	return element
}

func (d *sharedData) popFirst(queues ...int) (texts string) {
	for _, queue := range queues {
		if element := d.pop(queue); element != "" {
			return queueName(queue) + " " + element
		}
	}
	return ""
}

func queueName(queue int) string { return "abz"[queue : queue+1] }

// texts joins the scalars of a reply, which leave out nulls.
func texts(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func commands(format string, args ...any) (parsed [][]string) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), ";") {
		parsed = append(parsed, strings.Fields(line))
	}
	return parsed
}

// Padding takes time between the halves of an operation, in which a missing lock would show.
var (
	paddingPairs    = strings.Repeat(" pad 0", 200)
	paddingCommands = strings.Repeat("ECHO 0;", 30)
	paddingReplies  = strings.Repeat("0 ", 30)
)

// drawOperations returns a client's next step. A wait that times out counts as
// a pop that found nothing, which it did when it began.
func drawOperations(rng *rand.Rand, client int) []operation {
	value, element := strconv.Itoa(rng.IntN(1e6)), string(rune('A'+rng.IntN(26)))
	from := rng.IntN(2)
	to := listA + listB - from
	source, target := queueName(from), queueName(to)
	one := func(commands [][]string, apply func(*sharedData) string) []operation {
		return []operation{{commands, apply}}
	}
	switch rng.IntN(13) {
	case 0: // in both orders, or a lock on the first key would do for both
		return one(commands("MSET %c %s %s %c %[2]s", "xy"[from], value, paddingPairs, "xy"[to]), func(d *sharedData) string {
			d.set(value, value)
			return "OK"
		})
	case 1, 2:
		return one(commands("MGET y x"), func(d *sharedData) string { return texts(d.y, d.x) })
	case 3:
		return one(commands("MULTI; GETSET y %s; %s GETSET x %[1]s; EXEC", value, paddingCommands), func(d *sharedData) string {
			defer d.set(value, value)
			return texts(d.y, paddingReplies, d.x)
		})
	case 4:
		return checkAndSet(uint(1)<<client, value)
	case 5, 6:
		return one(commands("RPUSH %s %s", source, element), func(d *sharedData) string {
			d.queues[from] += element
			return strconv.Itoa(len(d.queues[from]))
		})
	case 7:
		return one(commands("BLPOP %s %s 0.002", source, target), func(d *sharedData) string { return d.popFirst(from, to) })
	case 8:
		return one(commands("BLMOVE %s %s LEFT RIGHT 0.002", source, target), func(d *sharedData) string {
			moved := d.pop(from)
			d.queues[to] += moved
			return moved
		})
	case 9: // no waiter may get the element that is there only inside the transaction
		return one(commands("MULTI; RPUSH %s ?; %s RPOP %[1]s; BLMPOP 0 1 %[3]s LEFT; EXEC", source, paddingCommands, target), func(d *sharedData) string {
			return texts(strconv.Itoa(len(d.queues[from])+1), paddingReplies, "?", d.popFirst(to))
		})
	case 10:
		return one(commands("BLMPOP 0.002 1 %s LEFT", source), func(d *sharedData) string { return d.popFirst(from) })
	case 11:
		return one(commands("ZADD z 0 %s", element), func(d *sharedData) string {
			at, found := slices.BinarySearch([]byte(d.queues[sortedZ]), element[0])
			if found {
				return "0"
			}
			d.queues[sortedZ] = d.queues[sortedZ][:at] + element + d.queues[sortedZ][at:]
			return "1"
		})
	}
	return one(commands("BZPOPMIN z 0.002"), func(d *sharedData) string {
		if popped := d.popFirst(sortedZ); popped != "" {
			return popped + " 0"
		}
		return ""
	})
}

// checkAndSet watches x, and then writes only y, so that EXEC must mind a key that it does not name.
func checkAndSet(clientBit uint, value string) []operation {
	return []operation{
		{commands("WATCH x"), func(d *sharedData) string {
			d.watches |= clientBit
			return "OK"
		}},
		{commands("MULTI; %s GETSET y %s; EXEC", paddingCommands, value), func(d *sharedData) (reply string) {
			if d.spoiled&clientBit == 0 {
				reply, d.y = texts(paddingReplies, d.y), value
			}
			d.watches, d.spoiled = d.watches&^clientBit, d.spoiled&^clientBit
			return reply
		}},
	}
}
