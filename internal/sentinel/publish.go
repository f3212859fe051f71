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
		fromAndTo := strings.Fields(addresses)
		isCurrent := func() bool { return s.vouchesFor(name, fromAndTo[2], fromAndTo[3]) }
		s.Scripts.Reconfigure(name, isCurrent, e.ClientReconfigScript, append([]string{name, either(e.IsOwnDoing, "leader", "observer"), "start"}, fromAndTo...)...)
	}
	if e.NotificationScript != "" && !slices.Contains(routineEvents, e.Type) {
		s.Scripts.Notify(e.NotificationScript, e.Type, e.Text)
	}
}

// vouchesFor is false if the primary is another, or if the other nodes may have chosen another without this one.
func (s *Server) vouchesFor(name, host, port string) bool {
	if own, isOwn := s.subject.(*ownGroup); isOwn {
		return slices.ContainsFunc(own.observe(), func(p *picture) bool {
			return p.primary != nil && !p.mayBeOutOfDate && p.primary.name == name && p.primary.host == host && p.primary.port == port
		})
	}
	d := s.subject.describe(name)
	return d != nil && d.whyNoFailover == nil && d.host == host && d.port == port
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
