package node

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"redoubt/internal/config"
)

const (
	renewalCheckInterval = time.Second
	maxPEMBytes          = 16 << 20
)

// certificates keeps the TLS port's configuration in step with the settings and
// the files that they name. Whatever fails to load leaves the last good one in use.
type certificates struct {
	current atomic.Pointer[tls.Config]

	mu       sync.Mutex
	settings *config.Config
	seen     string // the state of the files just before they were last read
}

// configure loads what the settings name, and uses it unless that or alongside fails.
func (c *certificates) configure(settings *config.Config, alongside func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	seen := stateOfFiles(settings)
	loaded, err := loadTLS(settings)
	if err == nil {
		err = alongside()
	}
	if err == nil {
		c.settings, c.seen = settings, seen
		c.current.Store(loaded)
	}
	return err
}

// watch polls, since a renewal is as often a swap of links or of mounts as a write.
func (c *certificates) watch(ctx context.Context, logger *slog.Logger) {
	for ticks := time.Tick(renewalCheckInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if changed, err := c.renew(); err != nil {
			logger.Warn("The TLS files have changed but cannot be used; keeping the old ones", "cause", err)
		} else if changed {
			logger.Info("Reloaded the TLS files")
		}
	}
}

func (c *certificates) renew() (changed bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	seen := stateOfFiles(c.settings)
	if seen == c.seen {
		return false, nil
	}
	c.seen = seen
	loaded, err := loadTLS(c.settings)
	if err == nil {
		c.current.Store(loaded)
	}
	return true, err
}

func stateOfFiles(settings *config.Config) string {
	inDir, _ := authoritiesIn(settings.Path(settings.TLS.CADir)) // loading reports it
	var state strings.Builder
	for _, path := range append(inDir, settings.TLS.CertFile, settings.TLS.KeyFile, settings.TLS.CAFile) {
		if info, err := os.Stat(settings.Path(path)); err == nil {
			owner := info.Sys().(*syscall.Stat_t)
			fmt.Fprintln(&state, path, info.ModTime(), info.Size(), info.Mode(), owner.Ino, owner.Uid, owner.Gid)
		}
	}
	return state.String()
}

func loadTLS(settings *config.Config) (*tls.Config, error) {
	options := settings.TLS
	pair, err := loadPair(settings.Path(options.CertFile), settings.Path(options.KeyFile))
	if err != nil {
		return nil, err
	}
	loaded := &tls.Config{
		Certificates: []tls.Certificate{pair}, ClientAuth: options.ClientAuth,
		MinVersion: options.Versions.Min, MaxVersion: options.Versions.Max, CipherSuites: options.Ciphers,
		SessionTicketsDisabled: true, // so that each client meets the certificates and authorities of the moment
	}
	if options.ClientAuth != tls.NoClientCert {
		loaded.ClientCAs, err = loadAuthorities(settings)
	}
	return loaded, err
}

func loadPair(certPath, keyPath string) (pair tls.Certificate, err error) {
	chain, err := readPEM("tls-cert-file", certPath)
	if err != nil {
		return pair, err
	}
	key, err := readPEM("tls-key-file", keyPath)
	if err != nil {
		return pair, err
	}
	if pair, err = tls.X509KeyPair(chain, key); err != nil {
		err = fmt.Errorf("tls-cert-file and tls-key-file must be a certificate and its key, in PEM and not encrypted: %w", err)
	}
	return pair, err
}

// loadAuthorities never returns an empty pool, and never the system's.
func loadAuthorities(settings *config.Config) (*x509.CertPool, error) {
	paths, err := authoritiesIn(settings.Path(settings.TLS.CADir))
	if err != nil {
		return nil, fmt.Errorf("tls-ca-cert-dir: %w", err)
	}
	if settings.TLS.CAFile != "" {
		paths = append(paths, settings.Path(settings.TLS.CAFile))
	}
	if len(paths) == 0 {
		return nil, errors.New("tls-auth-clients needs tls-ca-cert-file, or a tls-ca-cert-dir prepared by openssl rehash; set one, or set it to no")
	}
	pool := x509.NewCertPool()
	for _, path := range paths {
		text, err := readPEM("a CA file", path)
		if err != nil {
			return nil, err
		}
		if !pool.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("the CA file %s holds no certificate in PEM", path)
		}
	}
	return pool, nil
}

var hashedName = regexp.MustCompile(`^[0-9a-f]{8}\.\d+$`)

// authoritiesIn lists the files that OpenSSL would trust, and so not one that is merely left lying there.
func authoritiesIn(dir string) (paths []string, err error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if hashedName.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func readPEM(role, path string) ([]byte, error) {
	if path == "" {
		return nil, fmt.Errorf("TLS needs %s", role)
	}
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxPEMBytes) {
		return nil, fmt.Errorf("%s: %s is not a regular file of at most %d MB", role, path, maxPEMBytes>>20)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", role, err)
	}
	// A byte order mark would hide the block after it, and joined files have several.
	return bytes.ReplaceAll(text, []byte("\uFEFF"), nil), nil
}
