// Package backup keeps snapshots and the log after them in a storage.Bucket,
// and reads them back. docs/backup.md has the format.
//
// A backup is one folder: a snapshot in parts, and a chain of links. The first
// link is the snapshot's index, written after its parts, and each later one is
// a stretch of log that names the link before it. No object is ever changed and
// no two writers choose the same name. So a crash leaves a shorter chain or an
// unfinished folder, and neither harms what was there.
//
// The names alone say what can be restored. A catalog object would save the
// listing, but it would have to be rewritten in step with every upload, by
// writers that share no lock, on storage that may land a request minutes late.
//
// An Archiver keeps nothing of its own between attempts: after any failure it
// asks the bucket where its chain ends.
package backup
