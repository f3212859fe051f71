package rdb

import (
	"errors"
	"fmt"
)

var (
	// ErrCorrupt marks input that is damaged, cut short or not RDB at all.
	ErrCorrupt = errors.New("corrupt data")

	// ErrUnsupported marks data that Redoubt cannot hold.
	ErrUnsupported = errors.New("not supported")

	// ErrUnknownType is ErrUnsupported for a value type that may as well be damage.
	ErrUnknownType = fmt.Errorf("%w", ErrUnsupported)

	// ErrFooter marks a payload whose version is unknown or whose checksum is wrong.
	ErrFooter = errors.New("the payload's version or checksum is wrong")

	// ErrNotLibrary marks a payload that holds something else where a function library is due.
	ErrNotLibrary = corruptf("an entry is not a function library")

	errTruncated    = corruptf("the file ends too early")
	errKeyMetadata  = unsupported("keys with a module's metadata")
	errSlotImport   = unsupported("slots that are still being imported (finish or cancel the migration, and save again)")
	errDraftLibrary = unsupported("function libraries of Redis 7.0's release candidates")
)

func corruptf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

func unsupported(what string) error {
	return fmt.Errorf("%s are %w", what, ErrUnsupported)
}

// quote shows the start of a key or an element, safely for a log line.
func quote(text []byte) string {
	const maxBytes = 100
	if len(text) > maxBytes {
		return fmt.Sprintf("%q...", text[:maxBytes])
	}
	return fmt.Sprintf("%q", text)
}
