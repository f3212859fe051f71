// Package aof reads the append-only files of Redis and Valkey: which files
// there are, and the commands in each. It writes nothing and runs nothing.
//
// The format has no checksums, so its framing is all that can show damage, and
// is checked to the byte. The parser of package resp would not do: like Redis's
// own for clients, it takes any line for an inline command and does not look at
// line ends, which would turn damage into other commands.
//
// A length is believed only once a line end is found where it points. Memory is
// bounded by the largest transaction.
package aof
