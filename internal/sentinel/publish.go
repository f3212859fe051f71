package sentinel

import (
	"slices"
	"strconv"
	"strings"

	"redoubt/internal/pubsub"
	"redoubt/internal/watch"
)

// routineEvents are not for the notification-script, which Redis Sentinel gives only those that it logs as warnings.
var routineEvents = []string{"+slave", "+sentinel", "+reboot", "+convert-to-slave", "+fix-slave-config", "+slave-reconf-sent"}

func (s *Server) publish(e watch.Event) {
	s.hub.Publish(pubsub.Channel, []byte(e.Type), []byte(e.Text), 0)
	if e.ClientReconfigScript != "" && e.Type == "+switch-master" {
		name, addresses, _ := strings.Cut(e.Text, " ")
		s.Scripts.Run(e.ClientReconfigScript, append([]string{name, either(e.IsOwnDoing, "leader", "observer"), "start"}, strings.Fields(addresses)...)...)
	}
	if e.NotificationScript != "" && !slices.Contains(routineEvents, e.Type) {
		s.Scripts.Run(e.NotificationScript, e.Type, e.Text)
	}
}

func (s *Server) publishStockEvents() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case e := <-s.Watcher.Events():
			s.publish(e)
			s.Watcher.Logger.Info("Sentinel event", "type", e.Type, "what", e.Text)
		}
	}
}

func (s *session) pendingScripts() error {
	jobs := s.server.Scripts.Pending()
	s.Reply.Array(len(jobs))
	for _, job := range jobs {
		s.Reply.Map(5)
		s.Reply.BulkString("argv")
		s.Reply.Array(len(job.Args))
		s.Reply.BulkStrings(job.Args...)
		isRunning := job.PID != 0
		s.Reply.BulkStrings("flags", either(isRunning, "running", "scheduled"), "pid", strconv.Itoa(job.PID),
			either(isRunning, "run-time", "run-delay"), strconv.FormatInt(job.Time.Milliseconds(), 10), "retry-num", strconv.Itoa(job.Runs))
	}
	return nil
}
