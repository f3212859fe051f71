package test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/grammar"
	"redoubt/test/harness"
)

func TestEveryWriteReplicatesBothWays(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	for name, peer := range replicationPeers {
		files := []string{*rules, "newer/conditions.txt"}
		if peer.extras&harness.FieldTimes != 0 {
			files = append(files, "newer/hash_expiry.txt")
		}
		t.Run("to "+name, func(t *testing.T) {
			t.Parallel()
			primary := harness.Start(t, "--appendfsync", "no")
			replica := peer.program(t).New(t, peerFlags...).Start().Follow(primary)
			playGrammar(t, primary, files, func() {
				replica.ExpectCopyOf(primary, "after random commands")
				expectUnbrokenLinks(t, primary, replica)
			})
		})
		// Redis does not send all that it does, so the measure is a replica of its own kind.
		t.Run("from "+name, func(t *testing.T) {
			t.Parallel()
			flags := append([]string{"--hll-sparse-max-bytes", "1mb"}, peerFlags...) // Redoubt makes no sketch dense unless it is told to
			primary := peer.program(t).New(t, flags...).Start()
			theirs, ours := peer.program(t).New(t, flags...).Start().Follow(primary), harness.Start(t, "--appendfsync", "no").Follow(primary)
			playGrammar(t, primary, files, func() {
				theirs.CatchUpWith(primary)
				ours.CatchUpWith(primary)
				ours.ExpectDataset(theirs.Dataset(), "after random commands")
				expectUnbrokenLinks(t, primary, theirs, ours)
			})
		})
	}
}

func TestValkeyCanFollowOptionsThatComeAfterTheFields(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	primary := harness.Start(t)
	replica := harness.Valkey(t).New(t, peerFlags...).Start().Follow(primary)
	for _, line := range []string{
		"HSETEX h FIELDS 2 a 1 b 2 EX 9000", "HSETEX h FIELDS 1 a 3 KEEPTTL", "HSETEX h FIELDS 1 c 4 FNX", "HGETEX h FIELDS 1 b PERSIST",
	} {
		primary.Do(strings.Fields(line)...)
		replica.ExpectCopyOf(primary, "after "+line)
	}
}

// playGrammar compares often, since later commands overwrite what earlier ones got wrong. With -v a failure lists them.
func playGrammar(t *testing.T, primary *harness.Server, files []string, compare func()) {
	const commandsPerComparison = 250
	var recent []string
	t.Cleanup(func() {
		if t.Failed() && testing.Verbose() {
			t.Logf("since the last comparison:\n%s", strings.Join(recent, "\n"))
		}
	})
	c, count, fromValkey := primary.Connect(), *length/8, primary.Info("valkey_version") != ""
	for _, pattern := range files {
		commands := grammar.New(*seed, pattern)
		for range count / commandsPerComparison {
			recent = nil
			for range commandsPerComparison {
				args := commands.Next()
				if args[0] == "RESTORE" && len(args) > 3 { // the grammar names a key in the payload's place
					args[3] = c.Do("DUMP", args[3]).Text
				}
				if !isUnportable(args, fromValkey) && !c.Do(args...).IsError() {
					recent = append(recent, harness.Quote(args))
				}
			}
			compare()
		}
		count = *length / 32 // the other files are short
	}
}

// isUnportable reports the few commands on which two kinds of server cannot agree.
func isUnportable(args []string, fromValkey bool) bool {
	has := func(word string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, word) })
	}
	switch {
	case has("ENTRIESREAD"): // Redis 8 caps it at the entries that were ever added, and 7.2 does not
	case has("PFCOUNT"): // Redis keeps the count in the value, where Redoubt lets no read write
	case has("BY") && has("ALPHA") && has("STORE"): // Redis sends the SORT itself, whose ties have no order
	case has("RESTORE") && has("9223372036854775807"): // overflows in Redis 7.2, into a time that no replica accepts
	case fromValkey && has("FIELDS") && slices.ContainsFunc(args, mayPassTheLastFieldTime):
	case fromValkey && len(args) > 1 && strings.EqualFold(args[1], "FIELDS"): // it takes the key for the keyword
	default:
		return false
	}
	return true
}

// mayPassTheLastFieldTime is true of numbers that, as seconds or milliseconds, only Valkey may accept.
func mayPassTheLastFieldTime(arg string) bool {
	n, _ := strconv.ParseInt(arg, 10, 64)
	return n > 1e11 && !strings.HasPrefix(arg, "4102")
}

func expectUnbrokenLinks(t *testing.T, primary *harness.Server, replicas ...*harness.Server) {
	t.Helper()
	for _, s := range append(replicas, primary) {
		for line := range strings.Lines(s.Output()) {
			if strings.Contains(line, "CRITICAL") || strings.Contains(line, "cannot be applied") {
				t.Fatalf("a replica has refused a command: %s", line)
			}
		}
	}
	primary.ExpectSyncs(len(replicas), 0)
}
