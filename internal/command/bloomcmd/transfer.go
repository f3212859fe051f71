package bloomcmd

import (
	"redoubt/internal/command"
	"redoubt/internal/numeric"
	"redoubt/internal/types/bloom"
)

// The iterator that comes with a chunk is afterHeader plus the offset of the
// chunk's end in the bitmap. Zero starts a dump, and ends it.
const afterHeader = 1

// chunkBytes keeps a chunk within the lowest proto-max-bulk-len, and a reply quick.
const chunkBytes = 1 << 20

const (
	errDumpIterator command.Error = "Second argument must be numeric"
	errLoadIterator command.Error = "ERR Second argument must be numeric"
)

func scanDump(c *command.Context) error {
	filter, err := existing(c)
	if err != nil {
		return err
	}
	iterator, err := command.IntAtLeast(c.Args[2], 0, errDumpIterator)
	if err != nil {
		return err
	}
	if iterator == 0 {
		c.Scratch, iterator = filter.AppendHeader(c.Scratch[:0]), afterHeader
	} else {
		c.Scratch, iterator = appendChunk(c.Scratch[:0], filter, iterator)
	}
	c.Reply.Array(2)
	c.Reply.Int64(iterator)
	c.Reply.Bulk(c.Scratch)
	return nil
}

// appendChunk joins the next pieces for as long as they are neighbours.
func appendChunk(chunk []byte, filter *bloom.Filter, iterator int64) (_ []byte, next int64) {
	for offset, piece := range filter.Pieces(iterator - afterHeader) {
		if next != 0 && afterHeader+offset != next || len(chunk)+len(piece) > chunkBytes {
			break
		}
		chunk, next = append(chunk, piece...), afterHeader+offset+int64(len(piece))
	}
	return chunk, next
}

func loadChunk(c *command.Context) error {
	iterator, ok := numeric.ParseInt(c.Args[2])
	if !ok {
		return errLoadIterator
	}
	filter, err := command.Edit[bloom.Filter](c, c.Args[1])
	if err != nil {
		return err
	}
	switch data, exists := c.Args[3], filter.Layers() > 0; {
	case iterator == afterHeader && exists:
		return errExists
	case iterator == afterHeader:
		err = filter.LoadHeader(data)
	case !exists:
		return errNotFound
	default:
		err = filter.LoadPiece(max(iterator, 0)-afterHeader-int64(len(data)), data)
	}
	if err != nil {
		return command.Errorf("ERR received bad data: %v", err)
	}
	changed(c, 1)
	c.Reply.OK()
	return nil
}
