package intake

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"redoubt/internal/remote"
	"redoubt/internal/resp"
)

// A batch is large enough to spread the cost of a commit on the target.
const (
	batchBytes  = 2 << 20
	batchWrites = 16 << 10
)

// batch is writes for the target, in order.
type batch struct {
	text   []byte
	writes []write
}

type write struct {
	slot, db   int
	start, end int // in the text
}

func (b *batch) add(slot, db int, command []byte) {
	b.writes = append(b.writes, write{slot, db, len(b.text), len(b.text) + len(command)})
	b.text = append(b.text, command...)
}

func (b *batch) isFull() bool { return len(b.text) >= batchBytes || len(b.writes) >= batchWrites }

// send returns once all of a batch is acknowledged, and empties it. The caller holds mu.
//
// In a round, each primary gets the writes of its slots. One that refuses a write refuses
// all that follow, so what is left for the next round is still in each key's order.
func (t *target) send(ctx context.Context, b *batch) error {
	left := b.writes
	defer func() { b.text, b.writes = b.text[:0], b.writes[:0] }()
	return t.persist(ctx, func() error {
		shares := map[*primary]*share{}
		for _, w := range left {
			p := t.owners[w.slot]
			if shares[p] == nil {
				shares[p] = &share{primary: p, text: b.text}
			}
			shares[p].left = append(shares[p].left, w)
		}
		var sending sync.WaitGroup
		for p, s := range shares {
			sending.Go(func() {
				if s.err = t.ready(ctx, p); s.err == nil {
					s.err = s.exchange()
				}
			})
		}
		sending.Wait()
		var outcome error
		left = nil
		for _, s := range shares {
			if left = append(left, s.left...); s.err != nil && (outcome == nil || isTransient(outcome)) {
				outcome = s.err
			}
		}
		return outcome
	})
}

// share is one primary's part of a round.
type share struct {
	*primary
	text []byte
	left []write
	err  error
}

// exchange reads while it writes, or both sides could wait for room to send.
func (s *share) exchange() error {
	var requests resp.Writer
	db := s.db
	for _, w := range s.left {
		if w.db != db {
			db = w.db
			requests.Array(2)
			requests.BulkStrings("SELECT", strconv.Itoa(db))
		}
		requests.Bytes = append(requests.Bytes, s.text[w.start:w.end]...)
	}
	conn := s.conn
	go func() { _, _ = conn.Write(requests.Bytes) }() // a failure shows as a missing reply

	for ; len(s.left) > 0; s.left = s.left[1:] {
		var err error
		if next := s.left[0].db; next != s.db {
			s.db, err = next, conn.SkipReply()
		}
		if err == nil {
			err = conn.SkipReply()
		}
		if err != nil {
			conn.close() // which spares reading the refusals of the rest
			s.conn = nil
			return s.explain(err)
		}
	}
	return nil
}

func (s *share) explain(err error) error {
	_, isReply := errors.AsType[remote.Error](err)
	switch {
	case isRefusedForNow(err):
		return transient{fmt.Errorf("the target's %s: %w", s.address, err)}
	case !isReply:
		return fmt.Errorf("the connection to the target's %s broke, and it is not known which of %d writes it has applied: %w", s.address, len(s.left), err)
	}
	parser := resp.Parser{MaxArgBytes: int64(len(s.text))}
	args, _, _ := parser.Next(s.text[s.left[0].start:s.left[0].end], nil) // we wrote it
	return fmt.Errorf("the target's %s refused %s: %w", s.address, describe(args), err)
}

// describe names a command and, as a rule, its key. It shows no value.
func describe(args [][]byte) string {
	if len(args) == 1 {
		return fmt.Sprintf("%.40q", args[0])
	}
	return fmt.Sprintf("%.40q %.100q", args[0], args[1])
}
