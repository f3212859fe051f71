package rdb

import "fmt"

// Version is a version of RDB. A server loads its own and all older ones, but
// Redis and Valkey parted after 11, and neither loads the other's since.
type Version uint16

// Each version is named for the first release that loads it.
const (
	Redis26 Version = 6 // the first with payloads
	Redis4  Version = 8
	Redis5  Version = 9
	Redis70 Version = 10
	Redis72 Version = 11
	Redis74 Version = 12
	Redis88 Version = 14
	Valkey9 Version = 80

	firstWithChecksum Version = 5
)

// Dialect says for whom to write what Redis and Valkey store differently: the
// times of hash fields. Without those, both give the same bytes.
type Dialect uint8

// The dialects.
const (
	Redis Dialect = iota
	Valkey
)

// Contents lists what calls for a newer version than Redis 5's.
type Contents struct {
	Libraries, Streams, FieldTimes bool
}

// OldestVersion is the version for a file with these contents.
func (d Dialect) OldestVersion(contents Contents) Version {
	switch {
	case contents.FieldTimes && d == Valkey:
		return Valkey9
	case contents.FieldTimes:
		return Redis74
	case contents.Streams:
		return Redis72
	case contents.Libraries:
		return Redis70
	}
	return Redis5
}

func (v Version) dialect() Dialect {
	if v >= Valkey9 {
		return Valkey
	}
	return Redis
}

func (v Version) header() string {
	if v.dialect() == Valkey {
		return fmt.Sprintf("VALKEY%03d", v)
	}
	return fmt.Sprintf("REDIS%04d", v)
}

// firstVersionWith is the version that a type which we write calls for.
func firstVersionWith(valueType byte) Version {
	switch valueType {
	case typeSortedSet, typeModule:
		return Redis4
	case typeStream:
		return Redis5
	case typeStream2:
		return Redis70
	case typeStream3:
		return Redis72
	case typeTimedHash:
		return Redis74
	case typeValkeyTimedHash:
		return Valkey9
	}
	return Redis26
}
