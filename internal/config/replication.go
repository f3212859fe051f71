package config

import (
	"errors"
	"net"
	"strconv"
	"strings"
	"time"
)

// Replication is the settings of a replica, and of a primary towards its replicas.
type Replication struct {
	Primary        Endpoint // zero for a primary
	User, Password string
	TLS            bool
	SourceHost     string
	ReadOnly       bool
	ServeStale     bool

	// These are what a replica says of itself.
	Priority  int
	Announced bool
	Announce  Endpoint // either part may be missing

	MinReplicas int
	MaxLag      time.Duration

	PingPeriod, Timeout, ShutdownTimeout time.Duration
	BacklogBytes, RetainedLogBytes       int64
}

// Endpoint is where a server listens.
type Endpoint struct {
	Host string
	Port int
}

func (e Endpoint) String() string {
	if e == (Endpoint{}) {
		return ""
	}
	return net.JoinHostPort(e.Host, strconv.Itoa(e.Port))
}

var (
	positiveSeconds = convert(positive, func(n int) time.Duration { return time.Duration(n) * time.Second })
	backlogSize     = convert(bytesFrom(1), func(n int) int64 { return int64(n) })
)

var replicationDirectives = []*directive{
	replicaOf,
	implemented("masterauth", anyText, "", func(c *Config) *string { return &c.Replication.Password }).with(secret).inValkey("primaryauth"),
	implemented("masteruser", anyText, "", func(c *Config) *string { return &c.Replication.User }).with(secret).inValkey("primaryuser"),
	implemented("tls-replication", yesNo, "no", func(c *Config) *bool { return &c.Replication.TLS }),
	implemented("tls-client-cert-file", anyText, "", func(c *Config) *string { return &c.TLS.ClientCertFile }),
	implemented("tls-client-key-file", anyText, "", func(c *Config) *string { return &c.TLS.ClientKeyFile }),
	implemented("bind-source-addr", anyText, "", func(c *Config) *string { return &c.Replication.SourceHost }),
	implemented("replica-read-only slave-read-only", yesNo, "yes", func(c *Config) *bool { return &c.Replication.ReadOnly }),
	implemented("replica-serve-stale-data slave-serve-stale-data", yesNo, "yes", func(c *Config) *bool { return &c.Replication.ServeStale }),
	implemented("replica-priority slave-priority", count, "100", func(c *Config) *int { return &c.Replication.Priority }),
	implemented("replica-announced", yesNo, "yes", func(c *Config) *bool { return &c.Replication.Announced }),
	implemented("replica-announce-ip slave-announce-ip", anyText, "", func(c *Config) *string { return &c.Replication.Announce.Host }),
	implemented("replica-announce-port slave-announce-port", portNumber, "0", func(c *Config) *int { return &c.Replication.Announce.Port }),
	implemented("min-replicas-to-write min-slaves-to-write", count, "0", func(c *Config) *int { return &c.Replication.MinReplicas }),
	implemented("min-replicas-max-lag min-slaves-max-lag", seconds, "10", func(c *Config) *time.Duration { return &c.Replication.MaxLag }),
	implemented("repl-ping-replica-period repl-ping-slave-period", positiveSeconds, "10", func(c *Config) *time.Duration { return &c.Replication.PingPeriod }),
	implemented("repl-timeout", positiveSeconds, "60", func(c *Config) *time.Duration { return &c.Replication.Timeout }),
	implemented("repl-log-size", fileSize, "1gb", func(c *Config) *int64 { return &c.Replication.RetainedLogBytes }).with(unlisted),
	implemented("repl-backlog-size", backlogSize, "1mb", func(c *Config) *int64 { return &c.Replication.BacklogBytes }),
	implemented("shutdown-timeout", seconds, "10", func(c *Config) *time.Duration { return &c.Replication.ShutdownTimeout }),
}

var replicaOf = implemented("replicaof slaveof", primaryAddress, "", func(c *Config) *Endpoint { return &c.Replication.Primary }).with(immutable)

var primaryAddress = list(wordList, func(words []string) (Endpoint, []string, error) {
	if len(words) == 0 || strings.EqualFold(strings.Join(words, " "), "no one") {
		return Endpoint{}, nil, nil
	}
	if len(words) != 2 || !IsHost(words[0]) {
		return Endpoint{}, nil, errors.New("it must be a host and a port, or NO ONE")
	}
	port, normal, err := portNumber.parse(words[1])
	return Endpoint{words[0], port}, []string{words[0], normal}, err
})

// IsHost reports whether text is an IP address or could be a host's name, and so cannot forge a field or a line.
func IsHost(text string) bool {
	address, zone, hasZone := strings.Cut(text, "%")
	return hostName.MatchString(text) || net.ParseIP(address) != nil && (!hasZone || hostName.MatchString(zone))
}

// SetPrimary changes replicaof, which only REPLICAOF and FAILOVER may do.
func (l *Live) SetPrimary(primary Endpoint) {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := l.Current().clone()
	if next.Replication.Primary, next.texts[replicaOf] = primary, ""; primary != (Endpoint{}) {
		next.texts[replicaOf] = primary.Host + " " + strconv.Itoa(primary.Port)
	}
	l.current.Store(next)
}
