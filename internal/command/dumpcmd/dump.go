package dumpcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/command/records"
	"redoubt/internal/keyspace"
	"redoubt/internal/rdb"
)

// AppendPayload appends the payload of a value that exists. The dialect matters
// only for a hash with field times; DUMP's is Redis.
func AppendPayload(dst []byte, value *keyspace.Value, dialect rdb.Dialect) ([]byte, error) {
	payload, err := rdb.AppendPayload(dst, new(records.Recorder).Of(0, nil, value), dialect)
	if err != nil {
		return dst, command.Errorf("ERR %v", err)
	}
	return payload, nil
}

func dump(c *command.Context) (err error) {
	value := c.Lookup(c.Args[1])
	if !value.Exists() {
		c.Reply.Null()
		return nil
	}
	if c.Scratch, err = AppendPayload(c.Scratch[:0], &value, rdb.Redis); err == nil {
		c.Reply.Bulk(c.Scratch)
	}
	return err
}
