package streamcmd

import (
	"cmp"
	"math"

	cmd "redoubt/internal/command"
	"redoubt/internal/numeric"
	"redoubt/internal/types/stream"
)

// claiming is the options of XCLAIM, some of which XAUTOCLAIM has too.
type claiming struct {
	minIdleMs     int64
	deliveredMs   int64
	deliveries    int64 // negative to go on counting
	lastID        stream.ID
	force, justID bool
}

func newClaiming(c *cmd.Context, name string) (claiming, error) {
	minIdleMs, ok := numeric.ParseInt(c.Args[4])
	if !ok {
		return claiming{}, cmd.Errorf("ERR Invalid min-idle-time argument for %s", name)
	}
	return claiming{minIdleMs: minIdleMs, deliveredMs: c.Keys.NowMs, deliveries: -1}, nil
}

func (o *claiming) parse(c *cmd.Context, args [][]byte) (err error) {
	for err == nil && len(args) > 0 {
		option, hasValue, taken := args[0], len(args) > 1, 2
		switch {
		case cmd.Is(option, "force"):
			o.force, taken = true, 1
		case cmd.Is(option, "justid"):
			o.justID, taken = true, 1
		case cmd.Is(option, "idle") && hasValue:
			o.deliveredMs, err = claimOption(args[1], "IDLE")
			o.deliveredMs = c.Keys.NowMs - o.deliveredMs
		case cmd.Is(option, "time") && hasValue:
			o.deliveredMs, err = claimOption(args[1], "TIME")
		case cmd.Is(option, "retrycount") && hasValue:
			o.deliveries, err = claimOption(args[1], "RETRYCOUNT")
		case cmd.Is(option, "lastid") && hasValue:
			o.lastID, err = parseID(args[1])
		default:
			return cmd.Errorf("ERR Unrecognized XCLAIM option '%s'", cmd.Quotable(option))
		}
		args = args[taken:]
	}
	if o.deliveredMs < 0 || o.deliveredMs > c.Keys.NowMs && !isReplaying(c) {
		o.deliveredMs = c.Keys.NowMs
	}
	return err
}

func claimOption(arg []byte, name string) (int64, error) {
	if n, ok := numeric.ParseInt(arg); ok {
		return n, nil
	}
	return 0, cmd.Errorf("ERR Invalid %s option argument for XCLAIM", name)
}

func isIdleFor(c *cmd.Context, p stream.Pending, ms int64) bool {
	return ms <= 0 || c.Keys.NowMs-p.DeliveredMs >= ms
}

// take gives the consumer an entry that has had some deliveries, and writes it.
func (o *claiming) take(v *visit, e stream.Entry, deliveries int64) {
	if o.deliveries >= 0 {
		deliveries = o.deliveries
	} else if !o.justID {
		deliveries = stream.OneMore(deliveries)
	}
	if v.give(e.ID, o.deliveredMs, deliveries); o.justID {
		writeID(&v.c.Reply, e.ID)
	} else {
		writeEntry(&v.c.Reply, e)
	}
}

func claim(c *cmd.Context) error {
	key, group, consumer := c.Args[1], c.Args[2], c.Args[3]
	if _, err := lookUpGroup(c, key, group); err != nil {
		return err
	}
	o, err := newClaiming(c, "XCLAIM")
	if err != nil {
		return err
	}
	ids, _ := parseIDs(make([]stream.ID, 0, usualIDs), c.Args[5:]) // the first that is no ID is an option
	if err := o.parse(c, c.Args[5+len(ids):]); err != nil {
		return err
	}

	v := startVisit(c, reopen(c, key), group, consumer)
	if v.group.LastID.Before(o.lastID) {
		v.group.LastID = o.lastID
		v.logProgress()
	}
	claimed := startListing(&c.Reply, 0)
	for _, id := range ids {
		e, exists := v.Get(id)
		p, isPending := v.group.Pending(id)
		if !isPending {
			p.Deliveries = 1
		}
		if !exists {
			v.forget(id)
		} else if isPending && isIdleFor(c, p, o.minIdleMs) || !isPending && o.force {
			o.take(&v, e, p.Deliveries)
			claimed.count()
		}
	}
	claimed.end(&c.Reply)
	if isReplaying(c) {
		v.nowMs, v.isActive = o.deliveredMs, o.force
	}
	v.end()
	return nil
}

// looksPerClaim bounds the work of an XAUTOCLAIM that finds little.
const looksPerClaim = 10

func (o *claiming) parseSearch(args [][]byte) (start stream.ID, count int64, err error) {
	const defaultCount, maxCount = 100, math.MaxInt64 / 16
	const errCount cmd.Error = "ERR COUNT must be > 0"
	start, err = parseStart(args[0])
	for count, args = defaultCount, args[1:]; err == nil && len(args) > 0; args = args[1:] {
		switch {
		case cmd.Is(args[0], "justid"):
			o.justID = true
		case cmd.Is(args[0], "count") && len(args) > 1:
			args = args[1:]
			if count, err = cmd.IntAtLeast(args[0], 1, errCount); count > maxCount {
				err = errCount
			}
		default:
			err = cmd.ErrSyntax
		}
	}
	return start, count, err
}

func claimIdle(c *cmd.Context) error {
	key, group, consumer := c.Args[1], c.Args[2], c.Args[3]
	_, groupErr := lookUpGroup(c, key, group) // a miss counts even if the arguments are wrong
	o, err := newClaiming(c, "XAUTOCLAIM")
	if err != nil {
		return err
	}
	start, count, err := o.parseSearch(c.Args[5:])
	if err := cmp.Or(err, groupErr); err != nil {
		return err
	}

	v, w := startVisit(c, reopen(c, key), group, consumer), &c.Reply
	w.Array(3)
	claimed, looks := startListing(w, 0), count*looksPerClaim
	var cursor stream.ID
	var deleted []stream.ID
	for p := range v.group.Revisit(start, nil) {
		if looks == 0 || claimed.length+int64(len(deleted)) == count {
			cursor = p.ID
			break
		}
		looks--
		if e, exists := v.Get(p.ID); !exists {
			v.forget(p.ID)
			deleted = append(deleted, p.ID)
		} else if isIdleFor(c, p, o.minIdleMs) {
			o.take(&v, e, p.Deliveries)
			claimed.count()
		}
	}
	claimed.end(w)
	w.Insert(claimed.start, func() { writeID(w, cursor) })
	w.Array(len(deleted))
	for _, id := range deleted {
		writeID(w, id)
	}
	v.end()
	return nil
}
