package config

import (
	"reflect"
	"strings"
	"testing"
)

func TestDNSSettings(t *testing.T) {
	inTempDir(t, "redis.conf", `
peers a:1,b:1
dns-port 53
dns-zone Cache.Example.
dns-name Shop.redis.cache.6379 mymaster
dns-update-server ::1
dns-update-key-file a.key
dns-update-name db.example.com. mymaster
`)
	got := load(t, "redis.conf", "--dns-name", "read", "replicas.mymaster").Current().DNS
	want := DNS{
		Port: 53, Zone: "cache.example.", Names: []DNSName{{"shop.redis.cache.6379.", "mymaster"}, {"read.", "replicas.mymaster"}},
		UpdateServer: "[::1]:53", UpdateKeyFile: "a.key", UpdateNames: []DNSName{{"db.example.com.", "mymaster"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDNSSettingsThatCannotWork(t *testing.T) {
	const member = "--peers a:1,b:1 --dns-port 53 "
	for flags, want := range map[string]string{
		"--dns-port 53":                                            "need peers",
		"--peers a:1,b:1 --dns-name a mymaster":                    "needs dns-port",
		member + "--port 53":                                       "must differ",
		member + "--dns-zone a..b":                                 "no DNS name",
		member + "--dns-zone " + strings.Repeat("a", 64):           "no DNS name",
		member + "--dns-zone " + strings.Repeat("a.", 101):         "longer than 200",
		member + "--dns-name a --dns-name b":                       "what it stands for",
		member + "--dns-name a mymaster --dns-name A. mymaster":    "twice",
		member + "--dns-name a other":                              "neither mymaster nor replicas.mymaster",
		member + "--group-name a..b":                               "another group-name",
		member + "--dns-update-server a:0":                         "not HOST:PORT",
		member + "--dns-update-server a --dns-update-key-file key": "need each other",
	} {
		_, err := Load(strings.Fields(flags))
		expectError(t, err, want)
	}
}
