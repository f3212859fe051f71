package node

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"

	"redoubt/internal/config"
	"redoubt/internal/remote"
)

// dialer reads the TLS files anew for each connection, so that renewals need no watching.
func (n *node) dialer(withTLS bool) (remote.Dialer, error) {
	settings := n.settings.Current()
	dialer := remote.Dialer{SourceHost: settings.Replication.SourceHost, Timeout: settings.Replication.Timeout}
	if !withTLS {
		return dialer, nil
	}
	var err error
	dialer.TLS, err = loadClientTLS(settings)
	return dialer, err
}

func loadClientTLS(settings *config.Config) (*tls.Config, error) {
	options := settings.TLS
	loaded := &tls.Config{MinVersion: options.Versions.Min, MaxVersion: options.Versions.Max, CipherSuites: options.Ciphers}
	if certFile := cmp.Or(options.ClientCertFile, options.CertFile); certFile != "" {
		pair, err := loadPair(settings.Path(certFile), settings.Path(cmp.Or(options.ClientKeyFile, options.KeyFile)))
		if err != nil {
			return nil, err
		}
		loaded.Certificates = []tls.Certificate{pair}
	}
	if options.CAFile == "" && options.CADir == "" {
		return loaded, nil // the system's authorities sign for anyone, so the name is checked as usual
	}
	// As in Redis, whatever the operator's own authority has signed is a peer, under any name.
	authorities, err := loadAuthorities(settings)
	loaded.InsecureSkipVerify, loaded.VerifyConnection = true, func(state tls.ConnectionState) error {
		intermediates := x509.NewCertPool()
		for _, certificate := range state.PeerCertificates[1:] {
			intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: authorities, Intermediates: intermediates})
		return err
	}
	return loaded, err
}
