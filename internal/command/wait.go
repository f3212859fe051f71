package command

import (
	"math"
	"time"

	"redoubt/internal/numeric"
	"redoubt/internal/types"
)

// Wait is what a blocking command waits for.
type Wait struct {
	Keys    [][]byte
	Kind    types.Kind    // the command is run again when one of the keys changes and holds this kind
	Timeout time.Duration // zero is for ever

	// EvenIfGone also has it run again when a key is deleted or takes another kind.
	EvenIfGone bool

	// Retry, unless nil, takes the place of the command's arguments from then on.
	Retry [][]byte
}

// Block says that the handler found nothing, and would wait. It still writes
// the reply that it gives where it cannot wait, as in a transaction. Otherwise
// that is dropped, and a wait that times out is answered with a null array.
func (c *Context) Block(wait Wait) { c.wait = &wait }

// FirstExisting returns the first of some keys that exists. Editing each in
// turn instead would hold a handle for every missing one.
func (c *Context) FirstExisting(keys [][]byte) (key []byte, found bool) {
	for _, key := range keys {
		if value := c.Keys.Get(key); value.Exists() {
			return key, true
		}
	}
	return nil, false
}

// AnyOrBlock is FirstExisting for a blocking pop, with its timeout in seconds.
// If no key exists it blocks, and has written the reply.
func (c *Context) AnyOrBlock(keys [][]byte, kind types.Kind, timeoutArg []byte) (key []byte, found bool, err error) {
	timeout, err := c.TimeoutInSeconds(timeoutArg)
	if err != nil {
		return nil, false, err
	}
	if key, found = c.FirstExisting(keys); !found {
		c.Block(Wait{Keys: keys, Kind: kind, Timeout: timeout})
		c.Reply.NullArray()
	}
	return key, found, nil
}

// Waiting returns what the last command asked to wait for, or nil.
func (c *Context) Waiting() *Wait { return c.wait }

const errNegativeTimeout Error = "ERR timeout is negative"

// TimeoutInSeconds reads the timeout of BLPOP and its kin, which may have a fraction.
func (c *Context) TimeoutInSeconds(arg []byte) (time.Duration, error) {
	seconds, ok := numeric.ParseFloat(arg)
	ms := math.Ceil(seconds*1000 - 1e-7) // 0.3 s must not round up to 301 ms
	switch {
	case !ok:
		return 0, Error("ERR timeout is not a float or out of range")
	case ms >= math.MaxInt64:
		return 0, errTimeoutRange
	case ms <= math.MinInt64:
		return 0, errNegativeTimeout
	case seconds > 0:
		ms = max(ms, 1)
	}
	return c.timeout(int64(ms))
}

// TimeoutInMilliseconds reads the timeout of XREAD and its kin.
func (c *Context) TimeoutInMilliseconds(arg []byte) (time.Duration, error) {
	ms, ok := numeric.ParseInt(arg)
	if !ok {
		return 0, Error("ERR timeout is not an integer or out of range")
	}
	return c.timeout(ms)
}

const errTimeoutRange Error = "ERR timeout is out of range"

func (c *Context) timeout(ms int64) (time.Duration, error) {
	const centuryMs = 100 * 365 * 24 * 3600 * 1000 // a Duration holds under three
	switch {
	case ms < 0:
		return 0, errNegativeTimeout
	case ms > math.MaxInt64-c.Keys.NowMs:
		return 0, errTimeoutRange
	}
	return time.Duration(min(ms, centuryMs)) * time.Millisecond, nil
}
