// Package alert tells the outside what has become of a group: programs by
// Redis Sentinel's scripts, and people by webhook and mail. It only reads views
// and events, on goroutines of its own, so nothing that hangs here holds up a failover.
//
// Scripts run on every node that names them, as they do on every Sentinel.
//
// People should hear a thing once. Each node works out for itself what is worth
// telling, and keeps a ledger of what has been told. Before it sends, it marks its
// ledger as busy and reads those of the others in reach; it sends only what none
// of them has, and only if none of them is busy. A node that dies, is cut off or
// cannot deliver is thus covered for, at the worst with a duplicate.
//
// Leaving it to Raft's leader would need no asking. But the leader is often the
// node that has died, and there is none when the news is worst.
package alert
