package tool

import (
	"context"
	"errors"
	"fmt"
	"io"

	"redoubt/internal/config"
	"redoubt/internal/dataset"
	"redoubt/internal/rdb"
	"redoubt/internal/script"
)

// readAux returns the fields of a snapshot's start that say something about its log.
func (t *timeline) readAux(ctx context.Context) (map[string]string, error) {
	snapshot, _, err := t.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	aux, in := make(map[string]string), rdb.NewReader(snapshot, &config.Default().Limits)
	in.OnLibrary = func([]byte) error { return nil }
	in.OnAux = func(name, value []byte) {
		if string(name) == "ctime" || string(name) == "repl-stream-db" || string(name) == dataset.ClaimName {
			aux[string(name)] = string(value)
		}
	}
	if _, err := in.Next(); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", t.snapshotName, err)
	}
	return aux, nil
}

// verifySnapshot decodes every key, one at a time, and copies the file to w.
func (t *timeline) verifySnapshot(ctx context.Context, w io.Writer, out Output) (keys int, err error) {
	snapshot, sizeBytes, err := t.snapshot(ctx)
	if err != nil {
		return 0, err
	}
	var read counter
	defer out.showProgress("Reading the snapshot", sizeBytes, read.Load)()
	snapshot = io.TeeReader(snapshot, io.MultiWriter(w, &read))
	in := rdb.NewReader(snapshot, &config.Default().Limits)
	in.OnLibrary = script.New().AddLibrary
	for ; ctx.Err() == nil; keys++ {
		if _, err := in.Next(); err == io.EOF { //nolint:errorlint // an error that only wraps it is a failure
			_, err := io.Copy(io.Discard, snapshot) // any last part that is empty
			return keys, err
		} else if err != nil {
			return 0, fmt.Errorf("%s: %w", t.snapshotName, err)
		}
	}
	return 0, ctx.Err()
}
