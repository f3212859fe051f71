package test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"redoubt/test/grammar"
	"redoubt/test/harness"
)

func init() {
	comparisons["EVALSHA"], comparisons["EVALSHA_RO"] = (*pair).compareBySHA, (*pair).compareBySHA
	comparisons["FUNCTION"] = (*pair).compareFunctionCommand
}

// compareBySHA loads the script each time, since only our server is restarted.
func (p *pair) compareBySHA(args []string) {
	ours, redis := p.both("SCRIPT", "LOAD", args[1])
	p.equal(ours, redis)
	p.drawn = slices.Concat([]string{args[0], redis.Text}, args[2:])
	p.equal(p.both(p.drawn...))
}

func (p *pair) compareFunctionCommand(args []string) {
	if strings.EqualFold(args[1], "LIST") {
		p.compareUnordered(args, 1)
	} else {
		p.equal(p.both(args...))
	}
}

func TestScriptsInTransactionsEqualRedis(t *testing.T) {
	t.Parallel()
	ours, redis := harness.Start(t, "--appendfsync", "no", "--appendonly", "yes"), harness.Redis(t).New(t, "--save", "").Start()
	p := &pair{t: t, ours: ours.Connect(), redis: redis.Connect()}
	commands, rng := grammar.New(*seed, "commands/scripts.txt"), rand.New(rand.NewPCG(*seed, 0))
	for round := range *length / 30 {
		p.both("HELLO", fmt.Sprint(2+round%2))
		p.both("MULTI")
		for range 1 + rng.IntN(4) {
			if args := commands.Next(); len(args) < 2 || !strings.EqualFold(args[1], "LIST") {
				p.equal(p.both(args...))
			}
		}
		p.equal(p.both("EXEC"))
	}
	if got, want := scriptStatistics(p.ours), scriptStatistics(p.redis); got != want {
		t.Errorf("the statistics differ%s", harness.Difference(got, want))
	}
	expectCleanExitOn(t, ours, "SHUTDOWN NOSAVE")
	ours.Start().ExpectDataset(redis.Dataset(), "after replaying the log")
	p.ours = ours.Connect()
	p.both("HELLO", "2")
	p.compareUnordered([]string{"FUNCTION", "LIST", "WITHCODE"}, 1)
}

func expectCleanExitOn(t *testing.T, server *harness.Server, request string) {
	t.Helper()
	server.Connect().Send(request + "\r\n")
	expectCleanExit(t, server)
}

// scriptStatistics leaves out times, and the commands by which the harness waits for a server.
func scriptStatistics(c *harness.Client) string {
	report := regexp.MustCompile(`usec[^,]*,`).ReplaceAllString(c.Must("INFO", "commandstats", "errorstats").Text, "")
	lines := slices.DeleteFunc(strings.Fields(report), regexp.MustCompile(`_(ping|info|LOADING):`).MatchString)
	slices.Sort(lines)
	return strings.Join(lines, " ")
}
