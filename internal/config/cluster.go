package config

import (
	"errors"
	"fmt"
	"time"
)

// Cluster is the settings of a node of a cluster.
type Cluster struct {
	Enabled bool
	// Shards and Replicas count only when the cluster is founded. They are negative if they are to follow from the peers.
	Shards, Replicas int

	Zone                   string
	Announce               Endpoint
	AnnounceTLSPort        int
	Hostname, EndpointType string

	MoveBytesPerSecond            int64 // 0: no limit
	ReplaceAfter, OpenSlotTimeout time.Duration
}

var clusterDirectives = []*directive{
	implemented("cluster-enabled", yesNo, "no", func(c *Config) *bool { return &c.Cluster.Enabled }).with(immutable),
	implemented("shards", integer(-1, maxPeers), "-1", func(c *Config) *int { return &c.Cluster.Shards }).with(immutable | unlisted),
	implemented("replicas", integer(-1, maxPeers), "-1", func(c *Config) *int { return &c.Cluster.Replicas }).with(immutable | unlisted),
	implemented("availability-zone", optionalName, "", func(c *Config) *string { return &c.Cluster.Zone }).with(unlisted),
	implemented("cluster-announce-ip", optionalHost, "", func(c *Config) *string { return &c.Cluster.Announce.Host }),
	implemented("cluster-announce-port", portNumber, "0", func(c *Config) *int { return &c.Cluster.Announce.Port }),
	implemented("cluster-announce-tls-port", portNumber, "0", func(c *Config) *int { return &c.Cluster.AnnounceTLSPort }),
	implemented("cluster-announce-hostname", optionalName, "", func(c *Config) *string { return &c.Cluster.Hostname }),
	implemented("cluster-preferred-endpoint-type", oneOf("ip", "hostname", "unknown-endpoint"), "ip", func(c *Config) *string { return &c.Cluster.EndpointType }),
	implemented("cluster-move-rate", fileSize, "256mb", func(c *Config) *int64 { return &c.Cluster.MoveBytesPerSecond }).with(unlisted),
	implemented("cluster-replace-after", seconds, "300", func(c *Config) *time.Duration { return &c.Cluster.ReplaceAfter }).with(immutable | unlisted),
	implemented("cluster-open-slot-timeout", seconds, "60", func(c *Config) *time.Duration { return &c.Cluster.OpenSlotTimeout }).with(unlisted),
}

var optionalName = checked(func(text string) error {
	if text != "" && !IsName(text) {
		return errNotAName
	}
	return nil
})

var optionalHost = checked(func(text string) error {
	if text != "" && !IsHost(text) {
		return errors.New("it must be an IP address or a host name")
	}
	return nil
})

// Mode is what INFO and HELLO call this kind of server.
func (c *Config) Mode() string {
	if c.Cluster.Enabled {
		return "cluster"
	}
	return "standalone"
}

func (c *Config) checkCluster() error {
	shards, replicas, peers := c.Cluster.Shards, c.Cluster.Replicas, len(c.Group.Peers)
	switch {
	case !c.Cluster.Enabled && (shards >= 0 || replicas >= 0):
		return errors.New("shards and replicas need cluster-enabled yes")
	case !c.Cluster.Enabled:
	case c.Replication.Primary != Endpoint{}:
		return errors.New("cluster-enabled and replicaof exclude each other; redoubt import copies data into a cluster")
	case c.Group.SentinelPort != 0:
		return errors.New("cluster-enabled and sentinel-port exclude each other: a cluster's clients ask any node")
	case shards == 0:
		return errors.New("a cluster needs at least one shard")
	case peers == 0 && (shards > 1 || replicas > 0):
		return fmt.Errorf("%d shards of %d copies need peers", max(shards, 1), max(replicas, 0)+1)
	}
	return nil
}
