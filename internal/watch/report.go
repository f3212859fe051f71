package watch

import (
	"fmt"
	"strings"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/remote"
)

// report is what a server's INFO says.
type report struct {
	at    time.Time // when it was asked for
	runID string

	replicas      []config.Endpoint
	isHandingOver bool

	isReplica bool
	primary   config.Endpoint
	isLinked  bool
	// unlinkedFor is negative if it has had no link since it started.
	unlinkedFor time.Duration
	priority    int64
	offset      int64
	isHidden    bool
}

func readReport(info remote.Info) report {
	state := info["master_failover_state"]
	r := report{isReplica: info["role"] != "master", isHandingOver: state != "" && state != "no-failover", priority: 100, offset: info.Int("master_repl_offset")}
	for i := 0; i < maxReplicas && info[fmt.Sprint("slave", i)] != ""; i++ {
		fields := make(map[string]string)
		for field := range strings.SplitSeq(info[fmt.Sprint("slave", i)], ",") {
			name, value, _ := strings.Cut(field, "=")
			fields[name] = value
		}
		// A tool that only reads the stream has no port, and neither it nor a replica's second link is a server.
		if address, err := config.ParseHostAndPort(fields["ip"], fields["port"]); err == nil && fields["type"] != "rdb-channel" {
			r.replicas = append(r.replicas, address)
		}
	}
	if !r.isReplica {
		return r
	}
	r.primary, _ = config.ParseHostAndPort(info["master_host"], info["master_port"]) // or else it is nobody's
	r.isLinked, r.unlinkedFor = info["master_link_status"] == "up", time.Duration(info.Int("master_link_down_since_seconds"))*time.Second
	r.priority, r.offset, r.isHidden = info.Int("slave_priority"), info.Int("slave_repl_offset"), info["replica_announced"] == "0"
	return r
}

func (w *Watcher) takeReport(s *set, v *server, next report) {
	last := v.report
	if v.report = next; last.at.IsZero() || last.isReplica != next.isReplica || last.primary != next.primary {
		v.roleSince, v.straySince = w.now, time.Time{}
		if v == s.primary && next.isReplica {
			w.hurry(s)
		}
	}
	if last.runID != "" && last.runID != next.runID {
		v.rebootedAt = w.now
		w.announce(s, "+reboot", v)
	}
	if v != s.primary {
		return
	}
	found := next.replicas
	if next.isReplica && next.primary != (config.Endpoint{}) {
		found = append(found, next.primary)
	}
	for _, address := range found {
		if w.canCompare(s, address) {
			w.findOrAdd(s, address)
		}
	}
}
