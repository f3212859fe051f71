// Package storage is where backups are kept: a directory or an S3 bucket.
//
// It offers only what both can promise: objects in folders, each written whole
// or not at all, and never changed. There is no append, no lock and no
// multipart upload, which a crash would leave unlisted and yet paid for.
package storage

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// Bucket holds objects named "folder/object". It is safe for concurrent use.
type Bucket interface {
	// Put returns once the object is durable. After an error it may or may not exist.
	Put(ctx context.Context, name string, data []byte) error
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Folders returns the names of the folders that start with a prefix, sorted.
	Folders(ctx context.Context, prefix string) ([]string, error)
	// List returns the names of a folder's objects, without the folder's.
	List(ctx context.Context, folder string) ([]string, error)
	// Delete succeeds if there is no such object. A folder goes with its last.
	Delete(ctx context.Context, name string) error
	// String is the location, which holds no secret.
	String() string
}

// IsURL reports whether a location is something other than a path.
func IsURL(location string) bool { return strings.Contains(location, "://") }

// Open interprets a path or an s3:// URL, and touches neither.
func Open(location string) (Bucket, error) {
	if IsURL(location) {
		return openS3(location)
	}
	return directory(location), nil
}

// Get reads an object. It takes memory for the bytes that are there, and refuses more than maxBytes.
func Get(ctx context.Context, b Bucket, name string, maxBytes int64) ([]byte, error) {
	object, err := b.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer object.Close() //nolint:errcheck // nothing was written
	data, err := io.ReadAll(io.LimitReader(object, maxBytes+1))
	if err == nil && int64(len(data)) > maxBytes {
		return nil, fmt.Errorf("it is longer than the %d bytes that it can have", maxBytes)
	}
	return data, err
}
