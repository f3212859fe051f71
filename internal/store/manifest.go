package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	"redoubt/internal/wal"
)

// formatVersion covers the whole data folder; docs/persistence.md describes it.
// Version 1 lacks only what later ones added.
const formatVersion = 2

const manifestHeading = "redoubt-data format %d\n"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// manifest says which files hold the data.
type manifest struct {
	// Snapshot numbers the snapshot that the log follows. Zero means that there is no log.
	Snapshot uint64 `json:"snapshot"`
	// Position is that of the snapshot, or where the last log ended.
	Position wal.Position `json:"position"`
	Segment  uint64       `json:"segment"`
	Offset   int64        `json:"offset"`
	// First is the segment with which the log began. Zero stands for Segment.
	First uint64 `json:"first,omitempty"`
	// History is that of the log, once it is replicated.
	History *History `json:"history,omitempty"`
	// Dumps are the fingerprints of the last few dump files that we wrote.
	Dumps []string `json:"dumps,omitempty"`
}

func (m manifest) hasLog() bool { return m.Snapshot != 0 }

func (m manifest) checkpoint() wal.Checkpoint {
	return wal.Checkpoint{Segment: m.Segment, Offset: m.Offset, Position: m.Position, First: cmp.Or(m.First, m.Segment)}
}

func (m manifest) withLog(snapshot uint64, from wal.Checkpoint) manifest {
	m.Snapshot, m.Position, m.Segment, m.Offset, m.First = snapshot, from.Position, from.Segment, from.Offset, from.First
	return m
}

func appendChecksumLine(text []byte) []byte {
	return fmt.Appendf(text, "crc32c %08x\n", crc32.Checksum(text, castagnoli))
}

func (m manifest) encode() []byte {
	body, _ := json.Marshal(m) // numbers and strings cannot fail
	return appendChecksumLine(fmt.Appendf(nil, manifestHeading+"%s\n", formatVersion, body))
}

func decodeManifest(text []byte) (m manifest, err error) {
	var version int
	if _, err := fmt.Sscanf(string(text), manifestHeading, &version); err == nil && version > formatVersion {
		return m, fmt.Errorf("it has format version %d, and this Redoubt reads up to version %d: run a newer release", version, formatVersion)
	}
	lines := bytes.SplitAfterN(text, []byte("\n"), 3)
	if version < 1 || len(lines) != 3 || !bytes.Equal(text, appendChecksumLine(bytes.Join(lines[:2], nil))) {
		return m, errors.New("it is damaged: restore the folder from a backup")
	}
	err = json.Unmarshal(lines[1], &m)
	return m, err
}
