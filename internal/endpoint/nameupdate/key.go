package nameupdate

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"redoubt/internal/config"
)

const maxKeyFileBytes = 64 << 10

// A key signs messages. No error quotes its file, since any word of a damaged one may be the secret.
type key struct {
	name, algorithm string
	secret          string // in base64
}

var algorithms = []string{dns.HmacSHA256, dns.HmacSHA512, dns.HmacSHA384, dns.HmacSHA224, dns.HmacSHA1}

func readKey(path string) (key, error) {
	file, err := os.Open(path)
	if err != nil {
		return key{}, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxKeyFileBytes+1))
	if err != nil {
		return key{}, err
	}
	k, err := parseKey(string(text))
	if err != nil {
		return key{}, fmt.Errorf("%s: %w", path, err)
	}
	return k, nil
}

// token matches the parts of BIND's syntax: a comment of any of its three kinds, or else, as its group, a string, a mark or a word.
var token = regexp.MustCompile(`(?:#|//)[^\r\n]*|/\*(?s:.*?)\*/|("[^"]*"|[{};"]|[^\s\pZ\x{FEFF}{};"]+)`)

var errNotAKey = errors.New(`expected one key, such as key "NAME" { algorithm hmac-sha256; secret "BASE64"; }; as tsig-keygen writes it`)

func parseKey(text string) (k key, err error) {
	switch {
	case len(text) > maxKeyFileBytes:
		return k, fmt.Errorf("it is larger than %d KB, and so no key", maxKeyFileBytes>>10)
	case strings.Contains(text, "\x00"):
		return k, errors.New("this is not UTF-8 text; save the file as UTF-8")
	}
	var words []string
	for _, match := range token.FindAllStringSubmatch(text, -1) {
		if word := match[1]; word != "" && word != ";" {
			words = append(words, strings.Trim(word, `"`))
		}
	}
	if len(words) != 8 || !strings.EqualFold(words[0], "key") || words[2] != "{" || words[7] != "}" {
		return k, errNotAKey
	}
	values := map[string]string{strings.ToLower(words[3]): words[4], strings.ToLower(words[5]): words[6]}
	k.algorithm, k.secret = dns.CanonicalName(values["algorithm"]), strings.Join(strings.Fields(values["secret"]), "")
	if k.name, err = config.ParseDNSName(words[1]); err != nil {
		return k, errors.New("the key's name is no DNS name")
	}
	switch _, err := base64.StdEncoding.DecodeString(k.secret); {
	case k.secret == "" || err != nil:
		return k, errors.New("the key's secret is missing or is not base64")
	case !slices.Contains(algorithms, k.algorithm):
		return k, errors.New("the key's algorithm must be hmac-sha256, -sha512, -sha384, -sha224 or -sha1")
	}
	return k, nil
}
