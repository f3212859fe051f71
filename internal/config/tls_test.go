package config

import (
	"crypto/tls"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func cipherNames(list string) (names []string, err error) {
	chosen, _, err := cipherList.parse(list)
	for _, c := range ciphers {
		if slices.Contains(chosen, c.id) {
			names = append(names, strings.Fields(c.words)[0])
		}
	}
	return names, err
}

func TestCipherListsSelectWhatOpenSSLSelects(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("openssl is not on PATH")
	}
	lists := []string{
		"DEFAULT:!MEDIUM", "HIGH:!aNULL:!MD5:@STRENGTH", "ECDHE+AESGCM:ECDHE+CHACHA20:DHE+AESGCM", "ALL:-AES128:ECDSA+AES128",
		"ALL:!AES128:ECDSA+AES128", "AESGCM:+CHACHA20", "ECDHE-RSA-AES256-GCM-SHA384, DHE-RSA-AES256-GCM-SHA384 ECDHE-RSA-AES128-SHA256",
	}
	words := slices.Clone(otherCipherWords)
	for _, c := range ciphers {
		words = append(words, strings.Fields(c.words)...)
	}
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		// DEFAULT counts only at the start, and a ban on everything is an error for both.
		if word[0] != '@' && !slices.Contains(strings.Fields(anyCipher), word) {
			lists = append(lists, "ALL:!"+word)
		}
	}
	for _, list := range lists {
		theirs := strings.Split(strings.TrimSpace(string(must(exec.Command("openssl", "ciphers", list).Output()))), ":")
		want := slices.DeleteFunc(must(cipherNames("ALL")), func(name string) bool { return !slices.Contains(theirs, name) })
		if got, err := cipherNames(list); !slices.Equal(got, want) {
			t.Errorf("%s selects %q (error %v), want %q", list, got, err, want)
		}
	}
}

func TestCiphersAreGosSecureOnes(t *testing.T) {
	for _, suite := range tls.CipherSuites() {
		isListed := slices.ContainsFunc(ciphers, func(c cipher) bool { return c.id == suite.ID })
		if !isListed && !slices.Contains(tls13Suites, suite.Name) {
			t.Errorf("%s can be negotiated, but no directive knows of it", suite.Name)
		}
	}
}
