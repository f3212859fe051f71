package sentinel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/watch"
)

// stock is the subject of a sentinel of stock servers.
type stock struct{ *watch.Watcher }

func (w stock) id() string { return w.ID() }

func (w stock) counts() []any { return nil }

func (w stock) describe(name string) *description {
	if p := w.Picture(name); p != nil {
		return describeStock(p)
	}
	return nil
}

func (w stock) describeAll() (all []*description) {
	for _, p := range w.Pictures() {
		all = append(all, describeStock(p))
	}
	return all
}

func (w stock) failOver(_ context.Context, name string) error {
	err := w.FailOver(name)
	if p := w.Picture(name); p != nil && errors.Is(err, watch.ErrNoMajority) {
		return noQuorum(p)
	}
	return asReply(err)
}

func asReply(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, watch.ErrNoSuchName):
		return errNoSuchName
	case errors.Is(err, watch.ErrNameTaken):
		return cmd.Error("ERR Duplicate master name.")
	case errors.Is(err, watch.ErrInProgress):
		return errInProgress
	case errors.Is(err, watch.ErrNoHeir):
		return errNoHeir
	}
	return cmd.Error("ERR " + err.Error())
}

func noQuorum(p *watch.Picture) error {
	return cmd.Errorf("NOQUORUM %d usable Sentinels. The quorum is %d, and it takes %d to authorize a failover", p.Usable, p.Options.Quorum, p.Majority)
}

func describeStock(p *watch.Picture) *description {
	d := &description{
		name: p.Name, host: p.Primary.Address.Host, port: strconv.Itoa(p.Primary.Address.Port),
		status:  statusOf(p.DownForAll > 0, p.Primary.Down > 0, true, true),
		primary: stockFields(p, asPrimary, p.Name, &p.Primary), usableSentinels: p.Usable,
	}
	for _, i := range p.Replicas {
		if !i.IsHidden {
			d.replicas = append(d.replicas, stockFields(p, asReplica, i.Address.String(), &i))
		}
	}
	for _, i := range p.Sentinels {
		d.sentinels = append(d.sentinels, stockFields(p, asSentinel, i.ID, &i))
	}
	if !p.IsAuthorized() {
		d.whyNoFailover = noQuorum(p)
	}
	return d
}

func stockFields(p *watch.Picture, role, name string, i *watch.Instance) (all []string) {
	addIf := func(isWanted bool, name string, value any) {
		if duration, isDuration := value.(time.Duration); isDuration {
			value = duration.Milliseconds()
		}
		if isWanted {
			all = append(all, name, fmt.Sprint(value))
		}
	}
	add := func(name string, value any) { addIf(true, name, value) }
	isPrimary := role == asPrimary
	flags := []string{
		either(i.Down > 0, "s_down", ""), either(isPrimary && p.DownForAll > 0, "o_down", ""), role,
		either(i.IsConnected, "", "disconnected"), either(isPrimary && p.IsFailingOver, "failover_in_progress", ""),
	}
	flags = slices.DeleteFunc(flags, func(flag string) bool { return flag == "" })
	all = []string{"name", name, "ip", i.Address.Host, "port", strconv.Itoa(i.Address.Port), "runid", i.ID, "flags", strings.Join(flags, ",")}
	add("last-ok-ping-reply", i.Silence)
	add("last-ping-reply", i.Silence)
	addIf(i.Down > 0, "s-down-time", i.Down)
	addIf(isPrimary && p.DownForAll > 0, "o-down-time", p.DownForAll)
	add("down-after-milliseconds", p.Options.DownAfter)
	if role == asSentinel {
		add("last-hello-message", i.Hello)
		return all
	}
	add("info-refresh", i.Report)
	add("role-reported", either(i.HasReported, either(i.IsReplica, asReplica, asPrimary), role))
	add("role-reported-time", i.Role)
	if isPrimary {
		add("config-epoch", p.Epoch)
		add("num-slaves", len(p.Replicas))
		add("num-other-sentinels", len(p.Sentinels))
		add("quorum", p.Options.Quorum)
		add("failover-timeout", p.Options.FailoverTimeout)
		add("parallel-syncs", p.Options.ParallelSyncs)
		addIf(p.Options.NotificationScript != "", "notification-script", p.Options.NotificationScript)
		addIf(p.Options.ClientReconfigScript != "", "client-reconfig-script", p.Options.ClientReconfigScript)
		return all
	}
	add("master-link-down-time", i.Unlinked)
	add("master-link-status", either(i.IsLinked, "ok", "err"))
	add("master-host", either(i.Primary.Host == "", "?", i.Primary.Host))
	add("master-port", i.Primary.Port)
	add("slave-priority", i.Priority)
	add("slave-repl-offset", i.Offset)
	add("replica-announced", 1)
	return all
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
