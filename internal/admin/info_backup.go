package admin

import "time"

// backupFields end the section on persistence.
func (a *Admin) backupFields(r *report) {
	if r.add("backup_enabled", a.Backups != nil); a.Backups == nil {
		return
	}
	s := a.Backups.Status()
	status, cause := "ok", ""
	switch {
	case s.Err != nil:
		status, cause = "err", s.Err.Error()
	case s.IsStandby:
		status = "standby"
	case s.Name == "":
		status = "starting"
	}
	r.add("backup_status", status)
	r.add("backup_last_error", cause)
	r.add("backup_lag_seconds", int64(s.Lag/time.Second))
	r.add("backup_snapshot_in_progress", s.UploadingSnapshot)
	if r.add("backup_name", s.Name); s.Name != "" {
		r.add("backup_last_snapshot_time", s.From.Time.Unix())
		r.add("backup_archived_time", s.To.Time.Unix())
		r.add("backup_archived_offset", s.To.Offset)
		r.add("backup_pending_bytes", max(0, a.Store.History().OffsetOf(a.Store.Appended())-s.To.Offset))
	}
}
