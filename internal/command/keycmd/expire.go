package keycmd

import "redoubt/internal/command"

// condition is the options of EXPIRE.
type condition struct{ ifNone, ifSome, ifLater, ifEarlier bool }

func (o *condition) parse(args [][]byte) error {
	for _, arg := range args {
		switch {
		case command.Is(arg, "nx"):
			o.ifNone = true
		case command.Is(arg, "xx"):
			o.ifSome = true
		case command.Is(arg, "gt"):
			o.ifLater = true
		case command.Is(arg, "lt"):
			o.ifEarlier = true
		default:
			return command.Errorf("ERR Unsupported option %s", command.Quotable(arg))
		}
	}
	switch {
	case o.ifNone && (o.ifSome || o.ifLater || o.ifEarlier):
		return command.Error("ERR NX and XX, GT or LT options at the same time are not compatible")
	case o.ifLater && o.ifEarlier:
		return command.Error("ERR GT and LT options at the same time are not compatible")
	}
	return nil
}

// allows treats a key without a time of expiry as expiring later than any.
func (o *condition) allows(currentMs, newMs int64) bool {
	if currentMs == 0 {
		return !o.ifSome && !o.ifLater
	}
	return !o.ifNone && (!o.ifLater || newMs > currentMs) && (!o.ifEarlier || newMs < currentMs)
}

func expire(unit command.TimeUnit) func(*command.Context) error {
	return func(c *command.Context) error {
		var only condition
		if err := only.parse(c.Args[3:]); err != nil {
			return err
		}
		amount, err := command.Int(c.Args[2])
		if err != nil {
			return err
		}
		atMs, err := c.Deadline(amount, unit)
		if err != nil {
			return err
		}
		value := c.Keys.Get(c.Args[1])
		applies := value.Exists() && only.allows(value.ExpiresAtMs, atMs)
		if applies {
			c.ExpireAt(c.Args[1], atMs)
		}
		c.Reply.Flag(applies)
		return nil
	}
}

func persist(c *command.Context) error {
	expires := c.Keys.Get(c.Args[1]).ExpiresAtMs != 0
	if expires {
		c.Persist(c.Args[1])
	}
	c.Reply.Flag(expires)
	return nil
}

func expiryIn(unit command.TimeUnit) func(*command.Context) error {
	const noKey, noExpiry = -2, -1
	return func(c *command.Context) error {
		value := peek.lookup(c, c.Args[1])
		switch ms := value.ExpiresAtMs; {
		case !value.Exists():
			c.Reply.Int(noKey)
		case ms == 0:
			c.Reply.Int(noExpiry)
		default:
			if !unit.Absolute {
				ms -= c.Keys.NowMs
			}
			c.Reply.Int64(int64((uint64(ms) + uint64(unit.Milliseconds/2)) / uint64(unit.Milliseconds)))
		}
		return nil
	}
}
