package nameupdate

import (
	"strings"
	"testing"
)

const (
	testSecret = "c2VjcmV0//Zm9yL3Rlc3RzIG9ubHk+AA"
	keyFile    = "key \"redoubt\" {\n\talgorithm hmac-sha256;\n\tsecret \"" + testSecret + "\";\n};\n"
)

func TestKeysAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		keyFile,
		"\uFEFF" + strings.ReplaceAll(keyFile, "\n", "\r\n"),
		strings.ReplaceAll("# for \"Redis\"\n"+keyFile, "\n", "\r"),
		strings.ReplaceAll(keyFile, "\t", "\u00a0"),
		"/* key \"old\" {\n}; */ // made in May\n" + keyFile + "# the end",
		`KEY Redoubt. {secret "` + testSecret[:8] + "\n " + testSecret[8:] + `";algorithm "HMAC-SHA256";}`,
	} {
		if got, err := parseKey(text); err != nil || got != (key{"redoubt.", "hmac-sha256.", testSecret}) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestBadKeysAreNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "expected one key",
		testSecret:                "expected one key",
		keyFile + keyFile:         "expected one key",
		keyFile[:len(keyFile)-10]: "expected one key",
		strings.Replace(keyFile, "sha256", "md5", 1):           "algorithm must be",
		strings.Replace(keyFile, "hmac-sha256", testSecret, 1): "algorithm must be",
		strings.Replace(keyFile, "redoubt", testSecret, 1):     "no DNS name",
		strings.Replace(keyFile, "+AA", "+A", 1):               "not base64",
		strings.Replace(keyFile, "secret", "password", 1):      "secret is missing",
		strings.Join(strings.Split(keyFile, ""), "\x00"):       "UTF-8",
		keyFile + strings.Repeat(" ", maxKeyFileBytes):         "larger than",
	} {
		if _, err := parseKey(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), testSecret[:8]) {
			t.Errorf("%.100q gives %v, want %q", text, err, want)
		}
	}
}
