// Package intake is redoubt import: it copies RDB files and live servers into a
// Redoubt server, group or cluster, and follows the live ones until the cut-over.
//
// A live source is asked as a replica would ask, and all that it sends goes to a
// spool on disk at once, so a slow target never fills the source's output buffer.
// Every snapshot is read twice: a survey finds what must be refused before
// anything is written, and then the keys are sent as commands.
//
// Three things hold throughout:
//
//   - A key has one source, and its writes reach the target in that source's order.
//   - No write is sent again unless the target has said that it did not run it.
//   - Every node of the target has a connection from us that has sent IMPORTING, so
//     only a source's own deletion removes a key. An expiry all the same ends the import.
//
// Whatever would break one of them is an error. Having each shard replicate from the
// source would need no tool, but then source and target would have to be divided alike.
package intake
