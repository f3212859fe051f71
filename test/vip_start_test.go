package test

import (
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

func TestVIPThatCannotBeHeldIsRefusedAtTheStart(t *testing.T) {
	harness.NeedPrograms(t, "setpriv")
	inLAN(t, func(lan *harness.LAN) {
		host := lan.AddHost()
		host.IPCommand("address add 10.0.0.50/32 dev eth0")
		host.IPCommand("address add 10.0.0.51/32 dev eth0 valid_lft 3600 preferred_lft 3600")
		host.IPCommand("address add 10.0.0.52/32 dev lo")
		const privileges = "operation not permitted; the server needs the capabilities CAP_NET_ADMIN and CAP_NET_RAW"
		for _, c := range []struct{ vip, link, without, cause string }{
			{"10.0.0.100/24", "eth0", "-net_admin", privileges},
			{"10.0.0.100/24", "eth0", "-net_raw", privileges},
			{"fd00::100/64", "eth0", "-net_admin", privileges},
			{"fd00::100/64", "eth0", "-net_raw", privileges},
			{"10.0.0.100/24", "eth9", "+all", `cannot find the vip-interface "eth9"`},
			{"10.0.0.100/24", "lo", "+all", "is not Ethernet"},
			{"10.0.1.100/24", "eth0", "+all", "has no address of its own in 10.0.1.0/24"},
			{"10.0.0.50/24", "eth0", "+all", "already has 10.0.0.50"},
			{"10.0.0.51/24", "eth0", "+all", "already has 10.0.0.51"},
			{"10.0.0.52/24", "eth0", "+all", "already has 10.0.0.52"},
			{"fd00::1/64", "eth0", "+all", "already has fd00::1"},
		} {
			program := slices.Concat(harness.Program{"setpriv", "--bounding-set=" + c.without}, harness.Subject(t))
			server := program.New(t, "--peers", host.IP+":6379", "--vip", c.vip, "--vip-interface", c.link)
			host.Place(server, 6379)
			if said := server.Refusal(); !strings.Contains(said, c.cause) {
				t.Errorf("%+v is refused with %s", c, said)
			}
		}
		for _, address := range []string{"10.0.0.50", "10.0.0.51", "10.0.0.52", "fd00::1"} {
			if !host.Has(address) {
				t.Errorf("the host has lost %s", address)
			}
		}
	})
}

func TestVIPTakesClientsOnEveryPortWhateverTheBind(t *testing.T) {
	inLAN(t, func(lan *harness.LAN) {
		host, s := lan.AddHost(), newSecured(t)
		host.Place(s.Server, 6379)
		flags := slices.Concat(s.Flags, []string{
			"--peers", host.IP + ":6379", "--tls-port", "6380", "--http-port", "8080", "--vip", lanVIP + "/24", "--vip-interface", "eth0",
		})
		start := func(more ...string) {
			s.Flags = slices.Concat(flags, more)
			s.Launch()
			harness.Eventually(t, "the VIP to be held", func() bool { return host.Has(lanVIP) })
			harness.Eventually(t, "/primary to pass there", func() bool {
				return harness.HTTPStatus("https://"+lanVIP+":8080/primary", s.client(nil)) == http.StatusOK
			})
		}
		for _, bind := range [][]string{{host.IP}, {"*"}, {host.IP, lanVIP}} {
			start(slices.Concat([]string{"--requirepass", lanPassword, "--bind"}, bind)...)
			harness.Dial(t, "tcp", lanVIP+":6379").Expect("+OK", "AUTH", lanPassword)
			harness.DialTLS(t, lanVIP+":6380", s.client(s.authority)).Expect("+OK", "AUTH", lanPassword)
			s.Signal(syscall.SIGTERM)
			s.Wait()
		}
		start()
		expectErrorWith(t, harness.Dial(t, "tcp", lanVIP+":6379").Receive(), "DENIED")
	})
}
