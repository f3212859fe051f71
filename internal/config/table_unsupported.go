package config

import "math"

var shutdownFlags = someOf("default", "save", "nosave", "now", "force")

// A server that ignored these would be less safe than its operator believes,
// or would fail something that relies on it.
var unsupportedDirectives = []*directive{
	unsupported("socket-mark-id", integer(0, math.MaxUint32), "0"),
	unsupported("shutdown-on-sigint", shutdownFlags, "default", "now"),
	unsupported("shutdown-on-sigterm", shutdownFlags, "default", "now"),
	unsupported("syslog-enabled", yesNo, "no"),

	// Redis 7.2 hides these or lacks them.
	unsupported("aof-disable-auto-gc", yesNo, "no").with(unlisted),
	unsupported("client-default-resp", integer(2, 3), "2").with(unlisted),
	unsupported("gopher-enabled", yesNo, "no").with(unlisted),
	unsupported("hash-seed", anyText, "").with(unlisted),
	unsupported("import-mode", yesNo, "no").with(unlisted),
	unsupported("log-format", oneOf("legacy", "logfmt", "json"), "legacy", "logfmt").with(unlisted),
	unsupported("rdma-port", portNumber, "0").with(unlisted),
	unsupported("tls-auth-clients-user", oneOf("cn", "uri", "off"), "off").with(unlisted),
	unsupported("unixsocketgroup", anyText, "").with(unlisted),
}

// refusedStatements have no neutral value, and CONFIG does not know them.
var refusedStatements = []string{"loadmodule"}
