package dumpcmd

import (
	"errors"
	"math"
	"strconv"

	"redoubt/internal/command"
	"redoubt/internal/command/records"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
	"redoubt/internal/rdb"
)

const (
	errBusyKey   command.Error = "BUSYKEY Target key name already exists."
	errIdleTime  command.Error = "ERR Invalid IDLETIME value, must be >= 0"
	errFrequency command.Error = "ERR Invalid FREQ value, must be >= 0 and <= 255"
	errTTL       command.Error = "ERR Invalid TTL value, must be >= 0"
	errFooter    command.Error = "ERR DUMP payload version or checksum are wrong"
	errBadData   command.Error = "ERR Bad data format"
)

const unset = -1

type options struct {
	replace                bool
	unit                   command.TimeUnit
	idleSeconds, frequency int64 // at most one is set
}

func parseOptions(args [][]byte) (o options, err error) {
	o = options{unit: command.PX, idleSeconds: unset, frequency: unset}
	for ; len(args) > 0 && err == nil; args = args[1:] {
		switch {
		case command.Is(args[0], "replace"):
			o.replace = true
		case command.Is(args[0], "absttl"):
			o.unit = command.PXAT
		case command.Is(args[0], "idletime") && len(args) > 1 && o.frequency == unset:
			args = args[1:]
			o.idleSeconds, err = countUpTo(args[0], math.MaxInt64, errIdleTime)
		case command.Is(args[0], "freq") && len(args) > 1 && o.idleSeconds == unset:
			args = args[1:]
			o.frequency, err = countUpTo(args[0], math.MaxUint8, errFrequency)
		default:
			err = command.ErrSyntax
		}
	}
	return o, err
}

func countUpTo(arg []byte, most int64, outOfRange error) (int64, error) {
	n, err := command.Int(arg)
	if err == nil && (n < 0 || n > most) {
		err = outOfRange
	}
	return n, err
}

func restore(c *command.Context) error {
	key := c.Args[1]
	o, err := parseOptions(c.Args[4:])
	if err != nil {
		return err
	}
	if old := c.Keys.Get(key); old.Exists() && !o.replace {
		return errBusyKey
	}
	ttl, err := countUpTo(c.Args[2], math.MaxInt64, errTTL)
	if err != nil {
		return err
	}
	value, err := decode(c, c.Args[3])
	if err == nil && ttl > 0 {
		value.ExpiresAtMs, err = c.Deadline(ttl, o.unit)
	}
	if err != nil {
		return err
	}

	// Deleting first makes the key a new one, with a fresh record of uses.
	replaced := c.Keys.Delete(key)
	if ttl == 0 || value.ExpiresAtMs > c.Keys.NowMs || c.Keys.Expiry == keyspace.KeepExpired {
		store(c, value, o)
	} else if replaced {
		c.ChangedKey(1, event.Generic, "del", key)
		c.Log("DEL", key)
	}
	c.Reply.OK()
	return nil
}

// decode keeps Redis's words for damage, and says more of a sound value that we cannot hold.
func decode(c *command.Context, payload []byte) (value keyspace.Value, err error) {
	switch record, err := rdb.ReadPayload(payload, c.Limits); {
	case err == nil:
		return records.ValueOf(&record), nil
	case errors.Is(err, rdb.ErrFooter):
		return value, errFooter
	case errors.Is(err, rdb.ErrUnsupported) && !errors.Is(err, rdb.ErrUnknownType):
		return value, command.Errorf("%s: %v", errBadData, errors.Unwrap(err))
	}
	return value, errBadData
}

func store(c *command.Context, value keyspace.Value, o options) {
	key := c.Args[1]
	c.Keys.Put(key, value)
	if o.idleSeconds != unset {
		c.Keys.SetIdle(key, o.idleSeconds)
	} else if o.frequency != unset {
		c.Keys.SetFrequency(key, uint8(o.frequency))
	}
	c.ChangedKey(1, event.Generic, "restore", key)

	logged := append([][]byte{key, strconv.AppendInt(nil, value.ExpiresAtMs, 10)}, c.Args[3:]...)
	if value.ExpiresAtMs != 0 && !o.unit.Absolute {
		logged = append(logged, []byte("ABSTTL"))
	}
	c.Log("RESTORE", logged...)
}
