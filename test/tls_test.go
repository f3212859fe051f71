package test

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// secured is a server with a TLS port, and an authority that both sides trust.
type secured struct {
	*harness.Server
	t         *testing.T
	address   string
	authority *harness.Authority
}

func newSecured(t *testing.T, flags ...string) *secured {
	t.Helper()
	harness.RedoubtOnly(t)
	flags = append([]string{"--tls-cert-file", "server.crt", "--tls-key-file", "server.key", "--tls-ca-cert-file", "ca.crt"}, flags...)
	s := &secured{Server: harness.Subject(t).New(t, flags...), t: t, authority: harness.NewAuthority(t)}
	s.address = s.OpenTLSPort()
	s.write("ca.crt", s.authority.PEM)
	s.install("server", "first")
	return s
}

func (s *secured) write(name, text string) { writeFile(s.t, filepath.Join(s.Dir, name), text) }

func (s *secured) install(file, commonName string) {
	certificate := s.authority.Issue(commonName)
	s.write(file+".crt", certificate.PEM)
	s.write(file+".key", certificate.KeyPEM)
}

// client presents a certificate from the signer, or none if that is nil.
func (s *secured) client(signer *harness.Authority) *tls.Config {
	config := &tls.Config{RootCAs: s.authority.Pool, ServerName: "localhost"}
	if signer != nil {
		pair := signer.Issue("client").Pair
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return config
}

// meets returns the name in the server's certificate, or "refused".
func (s *secured) meets(config *tls.Config) string {
	c := harness.DialTLS(s.t, s.address, config)
	defer c.Close()
	if _, err := c.Try("PING"); err != nil {
		return "refused"
	}
	return c.Conn.(*tls.Conn).ConnectionState().PeerCertificates[0].Subject.CommonName
}

func (s *secured) expectToMeet(want string, config *tls.Config) {
	s.t.Helper()
	if got := s.meets(config); got != want {
		s.t.Errorf("got %s, want %s", got, want)
	}
}

func TestTLSAndPlainClientsShareAServer(t *testing.T) {
	t.Parallel()
	s := newSecured(t)
	plain, secure := s.Start().Connect(), harness.DialTLS(t, s.address, s.client(s.authority))
	large := strings.Repeat("0123456789", 300_000)
	secure.Expect("+OK", "SET", "large", large)
	if secure.Must("GET", "large").Text != large {
		t.Error("a large value came back changed")
	}
	secure.Must("SUBSCRIBE", "news")
	plain.Expect(":1", "PUBLISH", "news", "hello")
	secure.ExpectNext(`["message" "news" "hello"]`)
	if reply, err := harness.Dial(t, "tcp", s.address).Try("PING"); err == nil {
		t.Errorf("the TLS port answered plain text with %v", reply)
	}
	stop(t, s.Server, "SHUTDOWN")
	secure.ExpectClosed()
}

func TestClientCertificates(t *testing.T) {
	t.Parallel()
	s := newSecured(t)
	admin, stranger := s.Start().Connect(), harness.NewAuthority(t)
	for _, test := range []struct{ mode, withNone, withAStrangers string }{
		{"", "refused", "refused"}, {"no", "first", "first"}, {"optional", "first", "refused"}, {"yes", "refused", "refused"},
	} {
		if test.mode != "" {
			admin.Must("CONFIG", "SET", "tls-auth-clients", test.mode)
		}
		s.expectToMeet("first", s.client(s.authority))
		s.expectToMeet(test.withNone, s.client(nil))
		s.expectToMeet(test.withAStrangers, s.client(stranger))
	}

	harness.Check(t, os.Mkdir(filepath.Join(s.Dir, "cas"), 0o700))
	s.write("cas/0123abcd.0", "\uFEFF"+strings.ReplaceAll(stranger.PEM, "\n", "\r\n"))
	s.write("cas/retired.pem", s.authority.PEM)
	admin.Must("CONFIG", "SET", "tls-ca-cert-dir", "cas", "tls-ca-cert-file", "")
	s.expectToMeet("first", s.client(stranger))
	s.expectToMeet("refused", s.client(s.authority))
}

func TestProtocolsAndCiphersAreEnforced(t *testing.T) {
	t.Parallel()
	s := newSecured(t)
	admin := s.Start().Connect()
	speaking := func(version uint16, suites ...uint16) *tls.Config {
		config := s.client(s.authority)
		config.MinVersion, config.MaxVersion, config.CipherSuites = version, version, suites
		return config
	}
	aes, chacha := tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256
	s.expectToMeet("refused", speaking(tls.VersionTLS11))
	s.expectToMeet("first", speaking(tls.VersionTLS12, aes))

	admin.Must("CONFIG", "SET", "tls-protocols", "TLSv1.2", "tls-ciphers", "HIGH:!AES")
	s.expectToMeet("refused", speaking(tls.VersionTLS13))
	s.expectToMeet("refused", speaking(tls.VersionTLS12, aes))
	s.expectToMeet("first", speaking(tls.VersionTLS12, chacha))

	admin.Must("CONFIG", "SET", "tls-protocols", "TLSv1.3")
	s.expectToMeet("refused", speaking(tls.VersionTLS12, chacha))
	s.expectToMeet("first", speaking(tls.VersionTLS13))
}

func TestCertificatesAreReloaded(t *testing.T) {
	t.Parallel()
	s := newSecured(t)
	s.Start()
	client := s.client(s.authority)
	admin := harness.DialTLS(t, s.address, client)
	admin.Expect("+PONG", "PING")

	s.install("server", "second")
	admin.Must("CONFIG", "SET", "tls-cert-file", "server.crt")
	s.expectToMeet("second", client)

	s.install("next", "third")
	expectMentions(t, admin.Do("CONFIG", "SET", "tls-cert-file", "next.crt", "requirepass", "secret").Text, "does not match")
	s.Connect().Expect("+PONG", "PING")

	// A renewal comes a file at a time.
	harness.Check(t, os.Rename(filepath.Join(s.Dir, "next.crt"), filepath.Join(s.Dir, "server.crt")))
	harness.Eventually(t, "a warning", func() bool { return strings.Contains(s.Output(), "keeping the old ones") })
	s.expectToMeet("second", client)
	harness.Check(t, os.Rename(filepath.Join(s.Dir, "next.key"), filepath.Join(s.Dir, "server.key")))
	harness.Eventually(t, "the new certificate", func() bool { return s.meets(client) == "third" })
	admin.Expect("+PONG", "PING")
}

func TestBadTLSSettingsStopTheServer(t *testing.T) {
	t.Parallel()
	for want, flags := range map[string][]string{
		"TLS needs tls-key-file":                  {"--tls-key-file", ""},
		"absent.crt: no such file":                {"--tls-cert-file", "absent.crt"},
		"tls-auth-clients needs tls-ca-cert-file": {"--tls-ca-cert-file", ""},
		"server.key holds no certificate":         {"--tls-ca-cert-file", "server.key"},
	} {
		expectMentions(t, newSecured(t, flags...).Refusal(), want)
	}
}
