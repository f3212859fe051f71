package admin

import (
	"fmt"
	"strings"
	"time"

	"redoubt/internal/replication"
	"redoubt/internal/store"
)

func wholeSeconds(d time.Duration) int64 { return int64(d / time.Second) }

func (a *Admin) replicationSection(r *report) {
	s, settings := a.Replication.Status(), &a.Settings.Current().Replication
	if s.Link == nil {
		r.add("role", "master")
	} else {
		r.add("role", "slave")
		r.addLink(s.Link)
		r.add("slave_priority", settings.Priority)
		r.add("slave_read_only", settings.ReadOnly)
		r.add("replica_announced", settings.Announced)
	}
	r.add("connected_slaves", len(s.Replicas))
	if s.GoodReplicas >= 0 {
		r.add("min_slaves_good_slaves", s.GoodReplicas)
	}
	for i, replica := range s.Replicas {
		r.add(fmt.Sprint("slave", i), fmt.Sprintf("ip=%s,port=%d,state=%s,offset=%d,lag=%d",
			replica.Address.Host, replica.Address.Port, replica.State, replica.Offset, wholeSeconds(replica.Silence)))
	}
	fork := store.Origin{ID: strings.Repeat("0", len(s.History.ID)), Offset: -2}
	if len(s.History.Earlier) > 0 {
		fork = s.History.Earlier[0]
	}
	r.add("master_failover_state", s.FailoverState)
	r.add("master_replid", s.History.ID)
	r.add("master_replid2", fork.ID)
	r.add("master_repl_offset", s.Offset)
	r.add("second_repl_offset", fork.Offset+1)
	r.add("repl_backlog_active", s.History.IsReplicated())
	if a.Store.Logging() {
		r.add("repl_backlog_size", settings.RetainedLogBytes)
	} else {
		r.add("repl_backlog_size", settings.BacklogBytes)
	}
	r.add("repl_backlog_first_byte_offset", s.OldestOffset+1)
	r.add("repl_backlog_histlen", s.Offset-s.OldestOffset)
}

func (r *report) addLink(l *replication.LinkStatus) {
	status, silence := "down", int64(-1)
	if l.IsUp {
		status, silence = "up", wholeSeconds(l.Silence)
	}
	r.add("master_host", l.Primary.Host)
	r.add("master_port", l.Primary.Port)
	r.add("master_link_status", status)
	r.add("master_last_io_seconds_ago", silence)
	r.add("master_sync_in_progress", l.IsSyncing)
	r.add("slave_repl_offset", l.Offset)
	if l.IsSyncing {
		r.add("master_sync_total_bytes", l.SnapshotBytes)
		r.add("master_sync_read_bytes", l.SnapshotReadBytes)
		r.add("master_sync_last_io_seconds_ago", wholeSeconds(l.Silence))
	}
	if l.IsUp {
		return
	}
	downFor := int64(-1)
	if !l.DownSince.IsZero() {
		downFor = wholeSeconds(time.Since(l.DownSince))
	}
	if r.add("master_link_down_since_seconds", downFor); l.Err != nil {
		r.add("master_link_error", l.Err.Error())
	}
}

func (a *Admin) addReplicationStats(r *report) {
	s := a.Replication.Status()
	r.add("total_net_repl_input_bytes", s.InputBytes)
	r.add("total_net_repl_output_bytes", s.OutputBytes)
	r.add("sync_full", s.Full)
	r.add("sync_partial_ok", s.Partial)
	r.add("sync_partial_err", s.PartialRefused)
}
