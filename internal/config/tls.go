package config

import (
	"crypto/tls"
	"errors"
	"slices"
	"strings"
)

// TLS is the settings of the TLS port. Config.Path resolves its paths.
type TLS struct {
	Port                          int // 0: none
	CertFile, KeyFile             string
	ClientCertFile, ClientKeyFile string // towards other servers, if not the same
	CAFile, CADir                 string
	ClientAuth                    tls.ClientAuthType
	Versions                      TLSVersions
	Ciphers                       []uint16 // before TLS 1.3; nil leaves the choice to Go
	InCluster                     bool

	// Rereads counts the times that CONFIG SET has named one of the files, so that even the same name is a change.
	Rereads int
}

// TLSVersions is a range of protocol versions, with both ends.
type TLSVersions struct{ Min, Max uint16 }

var clientAuth = convert(oneOf("no", "yes", "optional"), func(name string) tls.ClientAuthType {
	return map[string]tls.ClientAuthType{
		"no": tls.NoClientCert, "yes": tls.RequireAndVerifyClientCert, "optional": tls.VerifyClientCertIfGiven,
	}[name]
})

var tlsVersions = syntax[TLSVersions]{parse: func(text string) (TLSVersions, string, error) {
	known := map[string]uint16{"tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}
	var versions []uint16
	for name := range strings.FieldsSeq(strings.ToLower(text)) {
		if known[name] == 0 {
			return TLSVersions{}, "", errors.New("the protocols are TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3")
		}
		versions = append(versions, known[name])
	}
	if versions == nil {
		return TLSVersions{tls.VersionTLS12, tls.VersionTLS13}, text, nil
	}
	span := TLSVersions{slices.Min(versions), slices.Max(versions)}
	for version := span.Min; version < span.Max; version++ {
		if !slices.Contains(versions, version) {
			return TLSVersions{}, "", errors.New("a version between two that are allowed cannot be left out")
		}
	}
	return span, text, nil
}}

// Go offers no way to turn one of these off.
var tls13Suites = []string{"TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"}

var everyTLS13Suite = checked(func(text string) error {
	listed := splitCipherList(text)
	if text != "" && slices.ContainsFunc(tls13Suites, func(suite string) bool { return !slices.Contains(listed, suite) }) {
		return errors.New("the suites of TLS 1.3 cannot be restricted: leave this empty, or include " + strings.Join(tls13Suites, ":"))
	}
	return nil
})
