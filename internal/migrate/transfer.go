package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	cmd "redoubt/internal/command"
	"redoubt/internal/command/dumpcmd"
	"redoubt/internal/keyspace"
	"redoubt/internal/rdb"
	"redoubt/internal/remote"
	"redoubt/internal/resp"
	"redoubt/internal/types"
)

// Replies are read after each batch, so that neither side's buffers grow with the number of keys.
const batchKeys, batchBytes = 1024, 1 << 20

// transfer is one MIGRATE's exchange with its target.
type transfer struct {
	*request
	space *keyspace.View

	found         [][]byte // those of the keys that exist
	hasFieldTimes bool

	acknowledged [][]byte
	refusal      error // the target's first
}

// ioError is a failure after which the connection is of no use.
type ioError struct {
	reply cmd.Error
	cause error
}

func (e *ioError) Error() string { return string(e.reply) }

const (
	errConnecting cmd.Error = "IOERR error or timeout connecting to the client"
	errWriting    cmd.Error = "IOERR error or timeout writing to target instance"
	errReading    cmd.Error = "IOERR error or timeout reading to target instance"
)

func (t *transfer) add(key []byte, value *keyspace.Value) {
	if perishable, ok := value.Large.(types.Perishable); ok && perishable.NextExpiryMs() != 0 {
		t.hasFieldTimes = true
	}
	t.found = append(t.found, key)
}

// run leaves the connection sound, unless it returns an ioError.
func (t *transfer) run(conn *connection) error {
	// No key goes out before these succeed, or it would arrive as another user or in another database.
	if err := t.prepare(conn); err != nil {
		return err
	}
	dialect, err := t.dialectOf(conn)
	if err != nil {
		return err
	}
	var batch resp.Writer
	var payload []byte
	sent := 0
	for i, key := range t.found {
		value := t.space.Get(key)
		if payload, err = dumpcmd.AppendPayload(payload[:0], &value, dialect); err != nil {
			return err
		}
		t.writeRestore(&batch, key, value.ExpiresAtMs, payload)
		if end := i + 1; end == len(t.found) || end-sent == batchKeys || len(batch.Bytes) >= batchBytes {
			if err := t.exchange(conn, batch.Bytes, t.found[sent:end]); err != nil {
				return err
			}
			sent, batch.Bytes = end, batch.Bytes[:0]
		}
	}
	return t.refusal
}

func (t *transfer) prepare(conn *connection) error {
	if t.credentials != nil { // each time, since the password may have changed
		args := []string{"AUTH"}
		for _, word := range t.credentials {
			args = append(args, string(word))
		}
		if _, err := conn.ask(args...); err != nil {
			return err
		}
	}
	if db := strconv.FormatInt(t.db, 10); db != conn.db {
		if _, err := conn.ask("SELECT", db); err != nil {
			return err
		}
		conn.db = db
	}
	return nil
}

// dialectOf asks only if it matters. A target that will not say is taken for Redis.
func (t *transfer) dialectOf(conn *connection) (rdb.Dialect, error) {
	if !t.hasFieldTimes {
		return rdb.Redis, nil
	}
	switch info, err := conn.ask("INFO", "server"); {
	case isBroken(err):
		return rdb.Redis, err
	case strings.Contains(info, "\nvalkey_version:"):
		return rdb.Valkey, nil
	}
	return rdb.Redis, nil
}

// writeRestore sends the time that is left, since the target's clock may differ.
func (t *transfer) writeRestore(w *resp.Writer, key []byte, expiresAtMs int64, payload []byte) {
	var leftMs int64
	if expiresAtMs != 0 {
		leftMs = max(expiresAtMs-time.Now().UnixMilli(), 1)
	}
	args := [][]byte{[]byte("RESTORE"), key, strconv.AppendInt(nil, leftMs, 10), payload}
	if t.space.HasSlots() {
		args[0] = []byte("RESTORE-ASKING")
	}
	if t.replaces {
		args = append(args, []byte("REPLACE"))
	}
	w.Request(args)
}

func (t *transfer) exchange(conn *connection, restores []byte, keys [][]byte) error {
	if _, err := conn.Write(restores); err != nil {
		return &ioError{errWriting, err}
	}
	for _, key := range keys {
		switch reply, err := conn.reply(); {
		case isBroken(err):
			return err
		case err != nil:
			t.refusal = cmp.Or(t.refusal, err)
		case reply != "OK":
			return &ioError{errReading, fmt.Errorf("the reply to RESTORE is %.60q", reply)}
		default:
			t.acknowledged = append(t.acknowledged, key)
		}
	}
	return nil
}

func isBroken(err error) bool {
	_, broken := errors.AsType[*ioError](err)
	return broken
}

func (c *connection) ask(args ...string) (string, error) {
	if err := c.Send(args...); err != nil {
		return "", &ioError{errWriting, err}
	}
	return c.reply()
}

func (c *connection) reply() (string, error) {
	text, err := c.Reply()
	if refusal, isRefusal := errors.AsType[remote.Error](err); isRefusal {
		return "", cmd.Errorf("ERR Target instance replied with error: %s", refusal)
	} else if err != nil {
		return "", &ioError{errReading, err}
	}
	return text, nil
}
