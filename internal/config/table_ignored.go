package config

import (
	"math"
	"slices"
)

// These tune machinery that Redoubt does not have, or configure a feature that
// cannot be turned on. Their defaults are Redis's, since clients read them.
var ignoredDirectives = slices.Concat(internals, persistenceTuning, absentFeatures, replicationTuning, cluster, tlsTuning, otherVersions)

var (
	anyInteger = integer(math.MinInt32, math.MaxInt32)
	threshold  = integer(-1, math.MaxInt)
)

var internals = []*directive{
	ignored("hz", count, "10"),
	ignored("dynamic-hz", yesNo, "yes"),
	ignored("io-threads", integer(1, 256), "1"),
	ignored("io-threads-do-reads", yesNo, "no"),
	ignored("activerehashing", yesNo, "yes"),
	ignored("active-expire-effort", integer(1, 10), "1"),
	ignored("activedefrag", yesNo, "no"),
	ignored("active-defrag-cycle-min", integer(1, 99), "1"),
	ignored("active-defrag-cycle-max", integer(1, 99), "25"),
	ignored("active-defrag-threshold-lower", integer(0, 1000), "10"),
	ignored("active-defrag-threshold-upper", integer(0, 1000), "100"),
	ignored("active-defrag-ignore-bytes", bytesFrom(1), "100mb"),
	ignored("active-defrag-max-scan-fields", integer(1, math.MaxInt), "1000"),
	ignored("jemalloc-bg-thread", yesNo, "yes"),
	ignored("disable-thp", yesNo, "yes"),
	ignored("lazyfree-lazy-eviction", yesNo, "no"),
	ignored("lazyfree-lazy-expire", yesNo, "no"),
	ignored("lazyfree-lazy-server-del", yesNo, "no"),
	ignored("lazyfree-lazy-user-del", yesNo, "no"),
	ignored("lazyfree-lazy-user-flush", yesNo, "no"),
	ignored("list-max-listpack-size list-max-ziplist-size", anyInteger, "-2"),
	ignored("list-compress-depth", count, "0"),
	ignored("server_cpulist", anyText, ""),
	ignored("bio_cpulist", anyText, ""),
	ignored("aof_rewrite_cpulist", anyText, ""),
	ignored("bgsave_cpulist", anyText, ""),
	ignored("oom-score-adj", oneOf("no", "yes", "relative", "absolute"), "no"),
	ignored("oom-score-adj-values", oomScores, "0 200 800"),
	ignored("always-show-logo", yesNo, "no"),
	ignored("set-proc-title", yesNo, "yes"),
	ignored("proc-title-template", anyText, "{title} {listen-addr} {server-mode}"),
	ignored("crash-log-enabled", yesNo, "yes"),
	ignored("crash-memcheck-enabled", yesNo, "yes"),
	ignored("ignore-warnings", anyText, ""),
}

var persistenceTuning = []*directive{
	ignored("rdbchecksum", yesNo, "yes"),
	ignored("rdbcompression", yesNo, "yes"),
	ignored("rdb-del-sync-files", yesNo, "no"),
	ignored("rdb-save-incremental-fsync", yesNo, "yes"),
	ignored("aof-rewrite-incremental-fsync", yesNo, "yes"),
	ignored("aof-timestamp-enabled", yesNo, "no"),
	ignored("aof-use-rdb-preamble", yesNo, "yes"),
	ignored("no-appendfsync-on-rewrite", yesNo, "no"),
	ignored("sanitize-dump-payload", oneOf("no", "yes", "clients"), "no"),
}

var absentFeatures = []*directive{
	ignored("maxmemory-eviction-tenacity", integer(0, 100), "10"),
	ignored("enable-module-command", permission, "no"),
	ignored("locale-collate", anyText, ""),
	ignored("syslog-ident", anyText, "redis"),
	ignored("syslog-facility", oneOf("user", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7"), "local0"),
}

var replicationTuning = []*directive{
	ignored("propagation-error-behavior", oneOf("ignore", "panic", "panic-on-replicas"), "ignore"),
	ignored("repl-backlog-ttl", longCount, "3600"),
	ignored("repl-disable-tcp-nodelay", yesNo, "no"),
	ignored("repl-diskless-load", oneOf("disabled", "on-empty-db", "swapdb", "flushdb", "flush-before-load"), "disabled"),
	ignored("repl-diskless-sync", yesNo, "yes"),
	ignored("repl-diskless-sync-delay", count, "5"),
	ignored("repl-diskless-sync-max-replicas", count, "0"),
	ignored("replica-ignore-disk-write-errors", yesNo, "no"),
	ignored("replica-ignore-maxmemory slave-ignore-maxmemory", yesNo, "yes"),
	ignored("replica-lazy-flush slave-lazy-flush", yesNo, "no"),
}

var cluster = []*directive{
	ignored("cluster-allow-pubsubshard-when-down", yesNo, "yes"),
	ignored("cluster-allow-reads-when-down", yesNo, "no"),
	ignored("cluster-allow-replica-migration", yesNo, "yes"),
	ignored("cluster-announce-bus-port", portNumber, "0"),
	ignored("cluster-announce-human-nodename", anyText, ""),
	ignored("cluster-config-file", anyText, "nodes.conf"),
	ignored("cluster-link-sendbuf-limit", byteCount, "0"),
	ignored("cluster-migration-barrier", count, "1"),
	ignored("cluster-node-timeout", longCount, "15000"),
	ignored("cluster-port", portNumber, "0"),
	ignored("cluster-replica-no-failover cluster-slave-no-failover", yesNo, "no"),
	ignored("cluster-replica-validity-factor cluster-slave-validity-factor", count, "10"),
	ignored("cluster-require-full-coverage", yesNo, "yes"),
}

var tlsTuning = []*directive{
	ignored("tls-ciphersuites", everyTLS13Suite, ""),
	ignored("tls-client-key-file-pass", anyText, "").with(secret),
	ignored("tls-dh-params-file", anyText, ""),
	ignored("tls-key-file-pass", anyText, "").with(secret),
	ignored("tls-prefer-server-ciphers", yesNo, "no"),
	ignored("tls-session-cache-size", count, "20480"),
	ignored("tls-session-cache-timeout", count, "300"),
	ignored("tls-session-caching", yesNo, "yes"),
}

// Patterns leave these out, so that CONFIG GET * is Redis 7.2's.
var otherVersions = all(unlisted,
	// Hidden or retired in Redis 7.2.
	ignored("cluster-ping-interval", longCount, "0"),
	ignored("key-load-delay", anyInteger, "0"),
	ignored("list-max-ziplist-entries", longCount, "512"),
	ignored("list-max-ziplist-value", byteCount, "64"),
	ignored("loading-process-events-interval-bytes", integer(1024, math.MaxInt32), "2097152"),
	ignored("lua-enable-deprecated-api", yesNo, "no"),
	ignored("lua-replicate-commands", yesNo, "yes"),
	ignored("rdb-key-save-delay", anyInteger, "0"),
	ignored("use-exit-on-panic", yesNo, "no"),
	ignored("watchdog-period", count, "0"),

	// Redis 7.4 and 8.
	ignored("aof-load-corrupt-tail-max-size", longCount, "0"),
	ignored("aof-rewrite-cpulist", anyText, ""),
	ignored("array-slice-size", integer(256, 65536), "4096"),
	ignored("array-sparse-kmax", integer(0, 256), "10"),
	ignored("array-sparse-kmin", integer(0, 256), "5"),
	ignored("bgsave-cpulist", anyText, ""),
	ignored("bio-cpulist", anyText, ""),
	ignored("cluster-compatibility-sample-ratio", integer(0, 100), "0"),
	ignored("cluster-slot-migration-handoff-max-lag-bytes", byteCount, "1mb"),
	ignored("cluster-slot-migration-write-pause-timeout", longCount, "10000"),
	ignored("cluster-slot-stats-enabled", someOf("no", "yes", "cpu", "net", "mem"), "no"),
	ignored("hide-user-data-from-log", yesNo, "no"),
	ignored("key-memory-histograms", yesNo, "no"),
	ignored("lookahead", positive, "16"),
	ignored("max-new-connections-per-cycle", integer(1, 1000), "10"),
	ignored("max-new-tls-connections-per-cycle", integer(1, 1000), "1"),
	ignored("replica-full-sync-buffer-limit", byteCount, "0"),
	ignored("server-cpulist", anyText, ""),
	ignored("slowlog-entry-max-argc", integer(2, math.MaxInt32), "32"),
	ignored("slowlog-entry-max-string-len", integer(1, math.MaxInt), "128"),
	ignored("stream-idmp-duration", integer(1, 86400), "100"),
	ignored("stream-idmp-maxsize", integer(1, 10000), "100"),
	ignored("vset-force-single-threaded-execution", yesNo, "no"),

	// Valkey.
	ignored("active-defrag-cycle-us", integer(0, 100000), "500"),
	ignored("cluster-announce-client-ipv4", anyText, ""),
	ignored("cluster-announce-client-ipv6", anyText, ""),
	ignored("cluster-announce-client-port", portNumber, "0"),
	ignored("cluster-announce-client-tls-port", portNumber, "0"),
	ignored("cluster-blacklist-ttl", longCount, "60"),
	ignored("cluster-config-save-behavior", oneOf("sync", "best-effort"), "sync"),
	ignored("cluster-databases", positive, "1"),
	ignored("cluster-manual-failover-timeout", positive, "5000"),
	ignored("cluster-slot-migration-log-max-len", longCount, "1000"),
	ignored("commandlog-execution-slower-than", threshold, "10000"),
	ignored("commandlog-large-reply-max-len", longCount, "128"),
	ignored("commandlog-large-request-max-len", longCount, "128"),
	ignored("commandlog-reply-larger-than", threshold, "1048576"),
	ignored("commandlog-request-larger-than", threshold, "1048576"),
	ignored("commandlog-slow-execution-max-len", longCount, "128"),
	ignored("dual-channel-replication-enabled", yesNo, "no"),
	ignored("extended-redis-compatibility", yesNo, "no"),
	ignored("log-timestamp-format", oneOf("legacy", "iso8601", "milliseconds"), "legacy"),
	ignored("mptcp", yesNo, "no"),
	ignored("prefetch-batch-max-size", integer(0, 128), "16"),
	ignored("rdb-version-check", oneOf("strict", "relaxed"), "strict"),
	ignored("rdma-bind", addresses, ""),
	ignored("rdma-completion-vector", threshold, "-1"),
	ignored("rdma-rx-size", byteCount, "1mb"),
	ignored("repl-mptcp", yesNo, "no"),
	ignored("slot-migration-max-failover-repl-bytes", anyText, "0"),
	ignored("tls-auto-reload-interval", count, "0"),
)
