// Package rdb reads and writes RDB, the snapshot format of Redis.
//
// A file is a header, a run of keys and opcodes, an end mark and a CRC-64 of
// all that. Both directions stream: they hold a buffer and one key at a time.
// A payload, as DUMP returns it, is one value with a version and a checksum.
//
// The writer uses the plain encodings, a count and then the elements, wherever
// RDB has one. The packed encodings are images of Redis's memory, not of ours,
// so producing them would cost a conversion per value that Redis makes anyway
// while it loads, and would call for a newer version.
//
// The reader takes every encoding by splitting it in two: a layout, which
// turns bytes into a flat run of elements, and a builder, which turns elements
// into a collection. The table in value.go pairs them. Nothing in a file is
// trusted: memory grows with the bytes that have arrived, never with a stated
// length (but for a Bloom filter's index and partial chunks, at most 32 MiB), and data
// that we cannot represent is an error, never skipped.
//
// The checksum comes last, so the records of a file are known to be sound only
// once Next has returned io.EOF. The reader remembers no keys; noticing one that
// occurs twice is up to whoever stores them.
package rdb
