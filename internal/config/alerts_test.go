package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestMistakesInAlertsAreNamedWithoutSecrets(t *testing.T) {
	const mail = "alert-mail-to a@b.example\nalert-mail-from c@b.example\nalert-mail-server b.example:25\n"
	for lines, want := range map[string]string{
		"notification-script /missing":                                                   "no such file",
		"client-reconfig-script /":                                                       "is a directory",
		"sentinel notification-script m /etc/passwd":                                     "permission denied",
		"sentinel client-reconfig-script m missing":                                      "sentinel client-reconfig-script m: ",
		"alert-webhook b.example/hidden":                                                 "starts with https://",
		"alert-webhook http://b.example:hidden/":                                         "starts with https://",
		`alert-webhook-template '{"a": {{text}}, "hidden": 1}'`:                          "inside strings",
		`alert-webhook-template '{"hidden": "{{.Text}}"}'`:                               `"{{.Text}}" is none of {{text}}`,
		`alert-webhook-template '{"hidden": "text"}'`:                                    "no placeholder",
		`alert-webhook-template '{"a": {"hidden": "{{text}}"}}'`:                         "needs alert-webhook",
		"alert-mail-to a@b.example":                                                      "needs all of",
		"alert-mail-to nobody":                                                           `"nobody" is not a mail address`,
		`alert-mail-from "a@b.example\r\nBcc: c@b.example"`:                              "is not a mail address",
		mail + "alert-mail-password hidden":                                              "need each other",
		mail + "alert-mail-password hidden\nalert-mail-user u\nalert-mail-security none": "as plain text",
	} {
		_, err := loadSentinelFile(t, "sentinel monitor m 127.0.0.1 1 1\n"+lines)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s: %v", lines, err)
		}
	}
	if _, err := Load([]string{"--alert-webhook", "http://127.0.0.1/"}); err == nil || !strings.Contains(err.Error(), "need peers") {
		t.Errorf("a server on its own: %v", err)
	}
}

func TestScriptsAreFoundFromDirAndRecipientsAddUp(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	if err := os.WriteFile(filepath.Join(dir, "sh"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	lines := "notification-script sh\nalert-mail-to a@b.example, b@b.example\nalert-mail-to c@b.example\n" +
		"alert-mail-from 'Redoubt <d@b.example>'\nalert-mail-server b.example:587\n"
	a := must(loadSentinelFile(t, lines, "--dir", dir)).Current().Alerts
	if a.NotificationScript != filepath.Join(dir, "sh") || !slices.Equal(a.Mail.To, []string{"a@b.example", "b@b.example", "c@b.example"}) {
		t.Errorf("the settings are %+v", a)
	}
}
