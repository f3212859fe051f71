package backup

import (
	"context"
	"fmt"
	"io"
	"math"

	"redoubt/internal/backup/storage"
	"redoubt/internal/store"
)

const maxIndexBytes = 64 << 20 // that of a snapshot of 64 TiB

func (b *Backup) cannotUse(object string, cause error) error {
	return fmt.Errorf("cannot use %s/%s/%s: %w", b.bucket, b.folder, object, cause)
}

func (b *Backup) body(ctx context.Context, l link, maxBytes int64) ([]byte, error) {
	object, err := storage.Get(ctx, b.bucket, b.folder+"/"+l.String(), maxBytes+maxSealBytes)
	if err != nil {
		return nil, err
	}
	return l.unseal(object)
}

func (b *Backup) index(ctx context.Context) (parts []part, err error) {
	body, err := b.body(ctx, b.chain[0], maxIndexBytes)
	if err == nil {
		parts, err = decodeIndex(body)
	}
	if err != nil {
		return nil, b.cannotUse(b.chain[0].String(), err)
	}
	return parts, nil
}

// Snapshot returns the RDB file. No byte comes out before its checksum has been verified.
func (b *Backup) Snapshot(ctx context.Context) (snapshot io.Reader, sizeBytes int64, err error) {
	r := &partReader{ctx: ctx, backup: b}
	if r.parts, err = b.index(ctx); err != nil {
		return nil, 0, err
	}
	for _, p := range r.parts {
		sizeBytes += int64(p.SizeBytes)
	}
	return r, sizeBytes, nil
}

type partReader struct {
	ctx    context.Context
	backup *Backup
	parts  []part
	next   int
	unread []byte
}

func (r *partReader) Read(buffer []byte) (int, error) {
	for ; len(r.unread) == 0; r.next++ {
		if r.next == len(r.parts) {
			return 0, io.EOF
		}
		name := nameOfPart(r.next)
		data, err := storage.Get(r.ctx, r.backup.bucket, r.backup.folder+"/"+name, partBytes)
		if err == nil && partOf(data) != r.parts[r.next] {
			err = errChecksum
		}
		if err != nil {
			return 0, r.backup.cannotUse(name, err)
		}
		r.unread = data
	}
	n := copy(buffer, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Log passes visit each piece after the snapshot, and reads no further than it
// is asked to. A piece without bytes says only that time has passed.
func (b *Backup) Log(ctx context.Context, visit func(store.Piece) error) error {
	for _, l := range b.chain[1:] {
		pieces, err := b.readLink(ctx, l)
		if err != nil {
			return fmt.Errorf("%w; the log is whole up to offset %d", b.cannotUse(l.String(), err), l.start)
		}
		for _, piece := range append(pieces, store.Piece{Offset: l.end.Offset, Time: l.end.Time}) {
			if err := visit(piece); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Backup) readLink(ctx context.Context, l link) ([]store.Piece, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	logBytes := min(l.end.Offset-l.start, math.MaxInt64/(2*pieceHeaderBytes))
	body, err := b.body(ctx, l, logBytes*(1+pieceHeaderBytes)) // no piece is empty
	if err != nil {
		return nil, err
	}
	return l.pieces(body)
}
