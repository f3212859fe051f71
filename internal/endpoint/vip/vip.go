// Package vip keeps an address on the host of the serving primary, and on no other.
//
// The kernel is lent the address for a second at a time, so it leaves a host whose
// process is killed or frozen. Having the successor take it away, by SSH or a fence,
// would fail just when the old host cannot be reached. No write depends on any of
// this: a client that reaches the wrong host gets no reply without a lease.
//
// The holder announces the address for as long as it has it, and not only after a
// failover, since it cannot know when a client that was cut off can hear again.
package vip

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"redoubt/internal/config"
	"redoubt/internal/endpoint"
)

const (
	// lifetime is the shortest that Linux has. Rounding makes it up to 1.3 s, or 2 s if other addresses change meanwhile.
	lifetime = time.Second
	// renewInterval leaves room for a stall of 750 ms, which is longer than a lease.
	renewInterval = lifetime / 4
	// farewell lets a deposed primary's clients be told that it has closed them: without the address, no FIN can leave.
	farewell = 100 * time.Millisecond

	// For contestedFor, a dead primary's host may still answer for the address, so each renewal is announced.
	contestedFor     = 2 * lifetime
	announceInterval = time.Second
)

// device is the address on one interface.
type device interface {
	// Vet returns why the address cannot be taken, or nil.
	Vet() error
	// Renew adds the address for a lifetime from now.
	Renew() error
	// Announce follows Renew, and points the neighbours' caches to this host.
	Announce() error
	// Remove succeeds if the address is already gone.
	Remove() error
	Close()
}

// Start holds the address whenever isOurs says so. It fails if this host could not.
func Start(settings config.VIP, isOurs func() bool, logger *slog.Logger) (stop func(), err error) {
	d, err := open(settings)
	if err != nil {
		return nil, err
	}
	return follow(d, isOurs, logger.With("vip", settings.Prefix.Addr().String(), "interface", settings.Interface)), nil
}

func follow(d device, isOurs func() bool, logger *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		h := holder{device: d, logger: logger}
		defer d.Close()
		defer h.release()
		for ticks := time.Tick(endpoint.LookInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				h.step(isOurs(), time.Now())
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

type holder struct {
	device
	logger *slog.Logger

	isHeld                                    bool
	wantedAt, takenAt, renewedAt, announcedAt time.Time
	lastFault                                 string
}

func (h *holder) step(isOurs bool, now time.Time) {
	if !isOurs {
		if now.Sub(h.wantedAt) > farewell {
			h.release()
		}
		return
	}
	if h.wantedAt = now; !h.isHeld || isDue(now.Sub(h.renewedAt), renewInterval) {
		h.report(h.hold(now))
	}
}

// isDue does not let a look that comes a little early put something off until the next.
func isDue(elapsed, interval time.Duration) bool { return elapsed > interval-endpoint.LookInterval/2 }

func (h *holder) hold(now time.Time) error {
	if !h.isHeld {
		if err := h.Vet(); err != nil {
			return err
		}
	}
	if err := h.Renew(); err != nil {
		return err
	}
	if h.renewedAt = now; !h.isHeld {
		h.isHeld, h.takenAt = true, now
		go h.logger.Info("Holding the VIP") // the log may be on a disk that stalls
	}
	if now.Sub(h.takenAt) > contestedFor && !isDue(now.Sub(h.announcedAt), announceInterval) {
		return nil
	}
	err := h.Announce()
	if err == nil {
		h.announcedAt = now
	}
	return err
}

func (h *holder) release() {
	if !h.isHeld {
		return
	}
	h.isHeld = false
	if err := h.Remove(); err != nil {
		h.logger.Warn("Cannot remove the VIP, which is left to expire", "cause", err)
		return
	}
	h.logger.Info("Gave up the VIP")
}

// report logs a fault once, however often it recurs in a row.
func (h *holder) report(err error) {
	if err == nil {
		h.lastFault = ""
	} else if err.Error() != h.lastFault {
		h.lastFault = err.Error()
		go h.logger.Error("Clients may not reach this primary by the VIP; will keep trying", "cause", err)
	}
}
