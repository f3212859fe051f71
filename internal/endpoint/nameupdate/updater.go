// Package nameupdate keeps names on the operator's own name server pointing at the primary, by RFC 2136 with TSIG.
//
// The node that speaks for a service compares what the server answers with what the
// directory says, at once when that changes and every few seconds besides, and replaces what
// differs. One update at each failover would be lost with a server that is down just then, or a
// zone that is restored later. A name is never emptied: without a primary it stays as it is,
// since resolvers would remember its absence for the zone's negative TTL.
package nameupdate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/endpoint"
	"redoubt/internal/endpoint/names"
)

const (
	checkInterval  = 2 * time.Second
	retryInterval  = 500 * time.Millisecond
	attemptTimeout = 3 * time.Second
	// A failure that lasts is logged again so often.
	complaintInterval = time.Minute
)

// Updater keeps some names right on one server.
type Updater struct {
	Names   []config.DNSName
	KeyFile string // read for each connection, so that a new key needs no restart
	Dial    func(context.Context) (net.Conn, error)
	Book    *names.Book
	Logger  *slog.Logger
}

// A duty is the state of one name.
type duty struct {
	config.DNSName
	wanted       []netip.AddrPort // none unless this node is to publish them
	dueAt        time.Time
	hasHadAnswer bool
	complaint    string // empty while all is well
	complainedAt time.Time
}

// Start fails only for a bad key file. The updates end with ctx.
func (u *Updater) Start(ctx context.Context) error {
	if _, err := readKey(u.KeyFile); err != nil {
		return err
	}
	var duties []*duty
	for _, name := range u.Names {
		duties = append(duties, &duty{DNSName: name, dueAt: time.Now()})
	}
	go u.run(ctx, duties)
	return nil
}

// run looks at the directory again after each name, so that a change never waits for a round of checks.
func (u *Updater) run(ctx context.Context, duties []*duty) {
	for ticks := time.Tick(endpoint.LookInterval); ctx.Err() == nil; {
		changed, targets := u.Book.Changed(), u.Book.Targets()
		for _, d := range duties {
			if wanted := toPublish(targets[d.Target]); !slices.Equal(wanted, d.wanted) {
				d.wanted, d.dueAt = wanted, time.Time{}
			}
		}
		if d := slices.MinFunc(duties, func(a, b *duty) int { return a.dueAt.Compare(b.dueAt) }); time.Until(d.dueAt) <= 0 {
			if _, isKnown := targets[d.Target]; isKnown {
				u.conclude(ctx, d, u.attend(ctx, d))
			} else {
				u.conclude(ctx, d, fmt.Errorf("it stands for %q, which is not being watched", d.Target))
			}
			continue
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-ticks:
		}
	}
}

func toPublish(target names.Target) []netip.AddrPort {
	if !target.Speaks {
		return nil
	}
	return target.Places
}

func (u *Updater) attend(ctx context.Context, d *duty) error {
	// Every node reads until it has had one answer, so that a wrong key shows before a failover depends on it.
	if len(d.wanted) == 0 && d.hasHadAnswer {
		return nil
	}
	key, err := readKey(u.KeyFile)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	conn, err := u.Dial(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	s := &session{ctx, conn, key, d.Name}
	old, err := s.read()
	if err != nil {
		return err
	}
	d.hasHadAnswer = true

	next := names.AddressRecords(d.Name, d.wanted...)
	was, want := describe(old), describe(next)
	// While this node waited for the answer, another may have taken over, and written what was read.
	if len(next) == 0 || was == want || !slices.Equal(d.wanted, toPublish(u.Book.Targets()[d.Target])) {
		return nil
	}
	if err := s.replace(old, next); err != nil {
		return err
	}
	if now, err := s.read(); err != nil || describe(now) != want {
		return cmp.Or(err, errors.New("the server took the update but answers otherwise; check that the name is no CNAME, and may have a TTL of 1 s"))
	}
	u.Logger.Info("Updated a DNS name", "name", d.Name, "to", want, "from", was)
	return nil
}

func (u *Updater) conclude(ctx context.Context, d *duty, err error) {
	if err == nil {
		d.dueAt, d.complaint = time.Now().Add(checkInterval), ""
		return
	}
	if d.dueAt = time.Now().Add(checkInterval); len(d.wanted) > 0 {
		d.dueAt = time.Now().Add(retryInterval)
	}
	if failure, isOfNetwork := errors.AsType[*net.OpError](err); isOfNetwork {
		failure.Source = nil // its port would make each failure a new one
	}
	if ctx.Err() == nil && (err.Error() != d.complaint || time.Since(d.complainedAt) >= complaintInterval) {
		d.complaint, d.complainedAt = err.Error(), time.Now()
		u.Logger.Warn("Cannot update a DNS name; will keep trying", "name", d.Name, "cause", err)
	}
}
