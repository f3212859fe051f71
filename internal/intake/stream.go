package intake

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"redoubt/internal/command"
	"redoubt/internal/command/catalog"
	"redoubt/internal/hashslot"
	"redoubt/internal/remote"
	"redoubt/internal/resp"
)

// follower turns a source's stream into writes for the target.
// It drops MULTI and EXEC, as a transaction's keys may be on several shards.
type follower struct {
	*job
	source *source
	table  *command.Table
	db     int

	parser resp.Parser
	args   [][]byte
	out    resp.Writer
	batch  batch
}

func (j *job) follow(ctx context.Context, s *source, stream io.Reader) error {
	f := &follower{job: j, source: s, table: command.NewTable(catalog.Families...), db: s.streamDB, parser: resp.Parser{MaxArgBytes: math.MaxInt64}}
	return remote.ReadUnits(stream, batchBytes, math.MaxInt, func(input []byte) (int, error) { return f.take(ctx, input) })
}

func (f *follower) take(ctx context.Context, input []byte) (consumed int, err error) {
	f.target.mu.Lock()
	defer f.target.mu.Unlock()
	for {
		var size int
		if f.args, size, err = f.parser.Next(input[consumed:], f.args[:0]); err != nil {
			return consumed, fmt.Errorf("its stream is damaged at offset %d: %w", f.source.applied.Load()+int64(consumed), err)
		} else if size == 0 {
			break
		}
		if consumed += size; len(f.args) > 0 {
			if err := f.translate(ctx, f.args); err != nil {
				return consumed, err
			}
		}
	}
	if err = f.target.send(ctx, &f.batch); err == nil {
		f.source.applied.Add(int64(consumed))
	}
	return consumed, err
}

func errUnknown(args [][]byte) error {
	return fmt.Errorf("it ran %s, which Redoubt cannot apply", describe(args))
}

func (f *follower) translate(ctx context.Context, args [][]byte) (err error) {
	name := command.Lower(args[0])
	switch name {
	case "ping", "replconf", "multi", "exec", "publish", "spublish", "script":
		return nil
	case "select":
		if f.db, err = strconv.Atoi(string(args[len(args)-1])); err != nil || f.db < 0 {
			return errUnknown(args)
		}
		return nil
	case "del", "unlink", "hdel": // which expiry goes on sending once every client has stopped
	default:
		f.source.lastWrite.Store(&name)
	}
	if name == "function" {
		if err := f.source.changeLibraries(args); err != nil {
			return err
		}
		return f.sendLibraries(ctx)
	}
	spec := f.table.Resolve(args)
	if spec == nil || !spec.Accepts(len(args)) {
		return errUnknown(args)
	} else if len(spec.Keys) == 0 {
		return f.changeDatabases(ctx, args)
	} else if err := f.target.expectDatabase(ctx, f.db); err != nil {
		return err
	}
	return f.changeKeys(spec, args)
}

// changeDatabases is for FLUSHALL, FLUSHDB and SWAPDB.
func (f *follower) changeDatabases(ctx context.Context, args [][]byte) error {
	if len(f.sources) > 1 {
		return fmt.Errorf("it ran %s, which on the target would also affect the keys of the other sources", describe(args[:1]))
	}
	db := f.db
	if command.Is(args[0], "flushall") {
		db = 0
	} else if command.Is(args[0], "flushdb") && db > f.target.highestDB && f.target.isCluster {
		return nil // the source's had no keys either
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = string(arg)
	}
	if err := f.target.send(ctx, &f.batch); err != nil {
		return err
	}
	return f.target.broadcast(ctx, db, words...)
}

func (f *follower) changeKeys(spec *command.Spec, args [][]byte) error {
	switch spec.Name {
	case "del", "unlink":
		for _, key := range args[1:] {
			if f.claims.release(f.source, f.db, key) {
				f.add(key, args[0], key)
			}
		}
		return nil
	case "mset", "msetnx": // the second is sent only if it has set them
		for pair := range slices.Chunk(args[1:], 2) {
			if err := f.claims.claim(f.source, f.db, pair[0]); err != nil {
				return err
			}
			f.add(pair[0], append([][]byte{[]byte("SET")}, pair...)...)
		}
		return nil
	}
	var first []byte
	for key := range spec.KeysIn(args) {
		if first == nil {
			first = key
		} else if f.target.isCluster && hashslot.Of(key) != hashslot.Of(first) {
			return fmt.Errorf("it ran %s on %.100q and %.100q, which a cluster keeps in different slots; give them the same {hash tag}", describe(args[:1]), first, key)
		}
	}
	if err := f.claimKeys(spec, args); err != nil {
		return err
	}
	f.add(first, args...)
	return nil
}

// claimKeys also claims those that a command only reads, since another source's would change its result.
func (f *follower) claimKeys(spec *command.Spec, args [][]byte) error {
	var last []byte
	for last = range spec.KeysIn(args) {
		if err := f.claims.claim(f.source, f.db, last); err != nil {
			return err
		}
	}
	if db, hasOther := destinationDB(spec, args); hasOther {
		return f.claims.claim(f.source, db, last)
	}
	return nil
}

// destinationDB is for the two commands that put their last key into another database.
func destinationDB(spec *command.Spec, args [][]byte) (db int, hasOne bool) {
	for i := 2; i < len(args) && (spec.Name == "move" || spec.Name == "copy"); i++ {
		if spec.Name == "move" || i > 3 && command.Is(args[i-1], "db") {
			db, err := strconv.Atoi(string(args[i]))
			return db, err == nil
		}
	}
	return 0, false
}

func (f *follower) add(key []byte, args ...[]byte) {
	f.out.Rewind(0)
	f.out.Request(args)
	f.batch.add(hashslot.Of(key), f.db, f.out.Bytes)
}
