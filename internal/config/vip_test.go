package config

import (
	"strings"
	"testing"
)

func TestVIPIsAnAddressThatAHostCouldHave(t *testing.T) {
	const member = "--peers 10.0.0.1:6379,10.0.0.2:6379 --vip-interface eth0 --vip "
	for given, normal := range map[string]string{
		"10.0.0.100/24": "10.0.0.100/24", "10.0.0.255/16": "10.0.0.255/16", "10.0.0.0/31": "10.0.0.0/31",
		"10.0.0.255/32": "10.0.0.255/32", "FD00:0::100/64": "fd00::100/64",
	} {
		expect(t, load(t, strings.Fields(member+given)...), "vip", normal)
	}
	for cause, values := range map[string]string{
		"must be ADDRESS/PREFIX": "10.0.0.100 10.0.0.100/33 db.example/24 fe80::1%eth0/64",
		"that a host could have": "10.0.0.0/24 10.0.0.255/24 127.0.0.2/8 0.0.0.0/32 224.0.0.1/32 fe80::1/64 fd00::/64 ::ffff:10.0.0.100/120",
		"moves between nodes":    "10.0.0.2/24",
	} {
		for value := range strings.FieldsSeq(values) {
			_, err := Load(strings.Fields(member + value))
			expectError(t, err, cause)
		}
	}
}

func TestVIPAndHTTPPortRefuseWhatCannotWork(t *testing.T) {
	const vip = "--vip 10.0.0.100/24 --vip-interface eth0"
	for flags, cause := range map[string]string{
		vip:                               "vip needs peers",
		"--peers a:1 --vip 10.0.0.100/24": "vip needs vip-interface",
		"--vip-interface eth0":            "vip-interface needs vip",
		vip + " --peers a:1 --replica-announce-ip 10.0.0.100": "moves between nodes",
		"--http-port 6379": "http-port must differ",
	} {
		_, err := Load(strings.Fields(flags))
		expectError(t, err, cause)
	}
	_, err := loadSentinelFile(t, "sentinel monitor mymaster 10.0.0.1 6379 2\n", strings.Fields(vip)...)
	expectError(t, err, "stock servers cannot hold a vip")
}
