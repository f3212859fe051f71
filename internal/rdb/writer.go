package rdb

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"redoubt/internal/types"
	"redoubt/internal/types/bloom"
	"redoubt/internal/types/hash"
	"redoubt/internal/types/list"
	"redoubt/internal/types/set"
	"redoubt/internal/types/zset"
)

var errClosed = errors.New("the RDB writer is closed")

// Writer writes an RDB file. Its first error is final, so a file that lacks a
// record never gets an end mark.
type Writer struct {
	out     *bufio.Writer
	summed  summingWriter
	header  string
	db      int
	err     error
	scratch [9]byte
}

// NewWriter starts a file in the version of Redis 7.2. It buffers, so w need not.
func NewWriter(w io.Writer) *Writer { return newWriter(w, writtenHeader) }

// NewFieldExpiryWriter starts a file in the version of Redis 7.4, the first
// that can hold the times of hash fields. Earlier releases refuse it.
func NewFieldExpiryWriter(w io.Writer) *Writer { return newWriter(w, fieldExpiryHeader) }

func newWriter(w io.Writer, header string) *Writer {
	writer := &Writer{summed: summingWriter{to: w}, header: header, db: -1}
	writer.out = bufio.NewWriterSize(&writer.summed, bufferBytes)
	writer.raw([]byte(header))
	writer.aux("ctime", strconv.FormatInt(time.Now().Unix(), 10))
	writer.aux("created-by", "redoubt")
	return writer
}

// Write adds a record and keeps no reference to it. Databases may come in any
// order and may recur.
func (w *Writer) Write(record *Record) error {
	if record.DB < 0 {
		w.fail(fmt.Errorf("key %s is in database %d, which RDB cannot express", quote(record.Key), record.DB))
	}
	if record.DB != w.db {
		w.db = record.DB
		w.byte(opSelect)
		w.length(record.DB)
	}
	if record.HasExpiry {
		w.byte(opExpiryMs)
		w.uint64(uint64(record.ExpiresAtMs))
	}
	switch {
	case record.Collection == nil:
		w.byte(typeString)
		w.string(record.Key)
		w.string(record.String)
	case record.Collection.Kind() == types.Stream:
		w.stream(record)
	default:
		w.collection(record)
	}
	return w.err
}

// Close completes the file and flushes it. It neither syncs nor closes the
// underlying writer.
func (w *Writer) Close() error {
	w.byte(opEnd)
	w.flush()
	w.uint64(w.summed.sum)
	w.flush()
	err := w.err
	w.fail(errClosed)
	return err
}

func (w *Writer) collection(record *Record) {
	begin := func(valueType byte) {
		w.byte(valueType)
		w.string(record.Key)
		w.length(record.Collection.Len())
	}
	switch collection := record.Collection.(type) {
	case *list.List:
		begin(typeList)
		for element := range collection.All() {
			w.string(element)
		}
	case *set.Set:
		begin(typeSet)
		for member := range collection.All() {
			w.string(member)
		}
	case *hash.Hash:
		if collection.NextExpiryMs() != hash.Never {
			w.timedHash(record.Key, collection)
			return
		}
		begin(typeHash)
		for field, value := range collection.All() {
			w.string(field)
			w.string(value)
		}
	case *zset.SortedSet:
		begin(typeSortedSet)
		for member, score := range collection.All() {
			w.string(member)
			w.uint64(math.Float64bits(score))
		}
	case *bloom.Filter:
		w.bloomFilter(record.Key, collection)
	default:
		w.fail(fmt.Errorf("key %s holds a %T, which has no RDB encoding", quote(record.Key), collection))
	}
}

func (w *Writer) aux(name, value string) {
	w.byte(opAux)
	w.string([]byte(name))
	w.string([]byte(value))
}

func (w *Writer) string(text []byte) {
	w.length(len(text))
	w.raw(text)
}

func (w *Writer) length(n int) { w.number(uint64(n)) }

// number writes any number as lengths are written.
func (w *Writer) number(n uint64) {
	switch {
	case n < 1<<6:
		w.byte(byte(n))
	case n < 1<<14:
		w.raw(binary.BigEndian.AppendUint16(w.scratch[:0], length14Bit<<8|uint16(n)))
	case n <= math.MaxUint32:
		w.raw(binary.BigEndian.AppendUint32(append(w.scratch[:0], length32Bit), uint32(n)))
	default:
		w.raw(binary.BigEndian.AppendUint64(append(w.scratch[:0], length64Bit), n))
	}
}

func (w *Writer) uint64(n uint64) {
	w.raw(binary.LittleEndian.AppendUint64(w.scratch[:0], n))
}

func (w *Writer) byte(b byte) {
	if w.err == nil {
		w.err = w.out.WriteByte(b)
	}
}

// raw copies at most one buffer of data: bufio passes the rest straight on.
func (w *Writer) raw(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
}

func (w *Writer) flush() {
	if w.err == nil {
		w.err = w.out.Flush()
	}
}

func (w *Writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// summingWriter sits below the buffer, so the checksum runs over large blocks.
type summingWriter struct {
	to  io.Writer
	sum uint64
}

func (s *summingWriter) Write(data []byte) (int, error) {
	n, err := s.to.Write(data)
	s.sum = updateChecksum(s.sum, data[:n])
	return n, err
}
