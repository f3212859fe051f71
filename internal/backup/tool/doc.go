// Package tool is what the backup, restore and check subcommands do.
//
// A backup and a data folder are both read as a timeline: a snapshot, and the
// log after it with its times. None of it is executed. A restore copies the
// snapshot and cuts the log, and leaves the replay to the server; loading the
// data here to save it again would take as much memory as the server has.
//
// A cluster is the exception. Its shards' logs also hold keys that are not theirs, and
// one FLUSHALL must not reach another's, so each is replayed alone and its own slots kept.
package tool

import "io"

// Output is where results go, and where progress does.
type Output struct{ Results, Progress io.Writer }
