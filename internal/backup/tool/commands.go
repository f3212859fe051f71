package tool

import (
	"fmt"
	"math"
	"time"

	"redoubt/internal/backup"
	"redoubt/internal/command"
	"redoubt/internal/config"
	"redoubt/internal/dataset"
	"redoubt/internal/numeric"
	"redoubt/internal/resp"
	"redoubt/internal/store"
)

// entry is a command in a log.
type entry struct {
	command.Request
	time   time.Time
	offset int64 // of its first byte
	db     int64
}

// commandReader refuses what a server's replay would not know.
type commandReader struct {
	table  *command.Table
	entry  entry
	writes int
}

func newCommandReader() (*commandReader, error) {
	defaults, err := config.Load(nil)
	if err != nil {
		return nil, err
	}
	return &commandReader{table: dataset.New(defaults).Table()}, nil
}

// read passes visit, unless it is nil, each command of a piece but SELECT.
func (r *commandReader) read(piece store.Piece, visit func(*entry) error) error {
	if wholeBytes, _ := new(backup.Splitter).Whole(piece.Bytes); wholeBytes != len(piece.Bytes) {
		return fmt.Errorf("after offset %d the log holds %w or transaction", piece.Offset, backup.ErrNotACommand)
	}
	e, parser := &r.entry, resp.Parser{MaxArgBytes: math.MaxInt64}
	e.time, e.offset = piece.Time, piece.Offset
	for rest := piece.Bytes; len(rest) > 0; rest, e.offset = rest[e.Size:], e.offset+int64(e.Size) {
		e.Args, e.Size, _ = parser.Next(rest, e.Args[:0]) // the splitter has parsed it
		e.Spec = r.table.Resolve(e.Args)
		if err := dataset.CheckEffect(&e.Request); err != nil {
			return fmt.Errorf("at offset %d the log holds %w", e.offset, err)
		}
		if e.Spec.Name == "select" {
			e.db, _ = numeric.ParseInt(e.Args[1])
			continue
		}
		if dataset.IsEffect(e.Spec) {
			r.writes++
		}
		if visit != nil {
			if err := visit(e); err != nil {
				return err
			}
		}
	}
	return nil
}
