package remote

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"time"
)

// Access is how a command-line tool gets into a server, as its flags say.
type Access struct {
	User, Password string

	// TLS is implied by any of the files.
	TLS                       bool
	CAFile, CertFile, KeyFile string
}

// Secret is the password, or without one the variable that redis-cli reads.
func (a Access) Secret() string { return cmp.Or(a.Password, os.Getenv("REDISCLI_AUTH")) }

// Dialer reads the files that TLS needs.
func (a Access) Dialer(timeout time.Duration) (Dialer, error) {
	if !a.TLS && a.CAFile+a.CertFile+a.KeyFile == "" {
		return Dialer{Timeout: timeout}, nil
	}
	config := new(tls.Config)
	if a.CAFile != "" {
		authorities, err := os.ReadFile(a.CAFile)
		if err != nil {
			return Dialer{}, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return Dialer{}, fmt.Errorf("%s holds no certificate in PEM", a.CAFile)
		}
	}
	if a.CertFile+a.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(a.CertFile, cmp.Or(a.KeyFile, a.CertFile))
		if err != nil {
			return Dialer{}, fmt.Errorf("--cert and --key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return Dialer{TLS: config, Timeout: timeout}, nil
}
