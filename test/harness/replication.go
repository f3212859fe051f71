package harness

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// ReplicaOf returns the flags that make another server a replica of this one.
func (s *Server) ReplicaOf() []string {
	return []string{"--replicaof", "127.0.0.1", strconv.Itoa(s.Port)}
}

// Do sends one command on a connection of its own.
func (s *Server) Do(args ...string) Reply {
	s.t.Helper()
	c := s.Connect()
	defer c.Close()
	return c.Must(args...)
}

// Info returns a field of INFO, or "" if there is none.
func (s *Server) Info(field string) string {
	s.t.Helper()
	_, rest, _ := strings.Cut(s.Do("INFO").Text, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// AwaitInfo returns once a field of INFO contains some text.
func (s *Server) AwaitInfo(field, text string) {
	s.t.Helper()
	Eventually(s.t, fmt.Sprintf("%s to show %s", field, text), func() bool { return strings.Contains(s.Info(field), text) })
}

// Follow makes the server a replica, and returns once it has caught up.
func (s *Server) Follow(primary *Server) *Server {
	s.t.Helper()
	s.Do("REPLICAOF", "127.0.0.1", strconv.Itoa(primary.Port))
	s.CatchUpWith(primary)
	return s
}

// CatchUpWith returns once the server has all that a primary had logged at the call.
func (s *Server) CatchUpWith(primary *Server) {
	s.t.Helper()
	s.AwaitInfo("master_link_status", "up")
	wanted, err := strconv.Atoi(primary.Info("master_repl_offset"))
	Check(s.t, err)
	Eventually(s.t, "the replica to catch up", func() bool {
		offset, err := strconv.Atoi(s.Info("slave_repl_offset"))
		return err == nil && offset >= wanted && s.Info("master_link_status") == "up"
	})
}

// ExpectCopyOf waits for the server to catch up, and then compares all data.
func (s *Server) ExpectCopyOf(primary *Server, when string) {
	s.t.Helper()
	s.CatchUpWith(primary)
	want := primary.Dataset()
	if primary.Info("redis_version")[:4] == "7.2." || s.lacksEntriesRead {
		s.lacksEntriesRead, primary.lacksEntriesRead = true, true
		got := s.Dataset()
		for key := range want {
			if gotRest, wantRest := entriesRead.ReplaceAllString(got[key], ""), entriesRead.ReplaceAllString(want[key], ""); gotRest != wantRest {
				s.t.Fatalf("%s, %s differs%s", when, key, Difference(gotRest, wantRest))
			}
			want[key] = got[key]
		}
	}
	s.ExpectDataset(want, when)
}

// entriesRead is a count in a consumer group that Redis 7.2 does not send, even to its own kind.
var entriesRead = regexp.MustCompile(`"entries-read" \S+`)

// ExpectSyncs checks how many full and partial resynchronizations the process has served.
func (s *Server) ExpectSyncs(full, partial int) {
	s.t.Helper()
	if got, want := s.Info("sync_full")+" full and "+s.Info("sync_partial_ok"), fmt.Sprint(full, " full and ", partial); got != want {
		s.t.Fatalf("the primary has served %s partial syncs, want %s", got, want)
	}
}
