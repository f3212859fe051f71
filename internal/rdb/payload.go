package rdb

import (
	"encoding/binary"
	"fmt"

	"redoubt/internal/types"
)

// A payload is what DUMP and FUNCTION DUMP return: a body, and then a footer of
// the version in two bytes and a checksum of all before it.
const (
	checksumBytes = 8
	footerBytes   = 2 + checksumBytes
)

// AppendPayload appends the record's value, without key or expiry, in the
// oldest version that holds it.
func AppendPayload(dst []byte, record *Record, dialect Dialect) ([]byte, error) {
	valueType, err := typeOf(record.Collection, dialect)
	if err != nil {
		return dst, err
	}
	w := encoder{buffer: append(dst, valueType)}
	w.value(record, valueType)
	return appendFooter(w.buffer, len(dst), firstVersionWith(valueType)), nil
}

// AppendLibrariesPayload appends the sources of function libraries.
func AppendLibrariesPayload(dst []byte, libraries [][]byte) []byte {
	w := encoder{buffer: dst}
	for _, code := range libraries {
		w.byte(opFunction)
		w.string(code)
	}
	return appendFooter(w.buffer, len(dst), Redis70)
}

func appendFooter(dst []byte, start int, version Version) []byte {
	dst = binary.LittleEndian.AppendUint16(dst, uint16(version))
	return binary.LittleEndian.AppendUint64(dst, updateChecksum(0, dst[start:]))
}

// ReadPayload returns a record with only its String or Collection set, which
// shares no memory with the payload. An error is ErrFooter, or else states the
// offset and wraps ErrCorrupt or ErrUnsupported.
func ReadPayload(payload []byte, limits *types.Limits) (Record, error) {
	r, err := openPayload(payload, limits)
	if err != nil {
		return Record{}, err
	}
	if r.readValue(r.in.byte()); r.in.err == nil && r.record.isVoid() {
		r.in.fail(corruptf("the %v is empty", r.record.Collection.Kind()))
	}
	if len(r.Rest()) > 0 {
		r.in.fail(corruptf("%d bytes follow the value", len(r.Rest())))
	}
	if r.in.err != nil {
		return Record{}, r.payloadError()
	}
	return r.record, nil
}

// ReadLibrariesPayload returns the sources of function libraries, with the errors of ReadPayload.
func ReadLibrariesPayload(payload []byte) (libraries [][]byte, err error) {
	r, err := openPayload(payload, nil)
	if err != nil {
		return nil, err
	}
	for len(r.Rest()) > 0 && r.in.err == nil {
		switch r.in.byte() {
		case opFunction:
			libraries = append(libraries, r.in.string(nil))
		case opFunctionDraft:
			r.in.fail(errDraftLibrary)
		default:
			r.in.fail(ErrNotLibrary)
		}
	}
	if r.in.err != nil {
		return nil, r.payloadError()
	}
	return libraries, nil
}

// openPayload checks the footer, and returns a reader of the body.
func openPayload(payload []byte, limits *types.Limits) (*Reader, error) {
	if len(payload) < footerBytes {
		return nil, ErrFooter
	}
	body, summed := payload[:len(payload)-footerBytes], payload[:len(payload)-checksumBytes]
	version := Version(binary.LittleEndian.Uint16(payload[len(body):]))
	if version > Redis88 && version != Valkey9 || updateChecksum(0, summed) != binary.LittleEndian.Uint64(payload[len(summed):]) {
		return nil, ErrFooter
	}
	return &Reader{in: input{buffer: body}, builder: builder{limits: limits}, version: version}, nil
}

func (r *Reader) payloadError() error {
	return fmt.Errorf("payload offset %d: %w", r.in.errOffset, r.in.err)
}
