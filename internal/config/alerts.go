package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Alerts is the settings of scripts, webhooks and mail.
type Alerts struct {
	NotificationScript, ClientReconfigScript string // absolute

	After   time.Duration // for which a problem must last
	Webhook Webhook
	Mail    Mail
}

// Webhook is where alerts are posted. The URL is a secret.
type Webhook struct{ URL, Template string }

// Mail is how alerts are mailed.
type Mail struct {
	To                   []string
	From, User, Password string
	Server               Endpoint
	Security             string // starttls, tls or none
}

// ReachPeople reports whether there is a webhook or an address to mail.
func (a Alerts) ReachPeople() bool { return a.Webhook.URL != "" || len(a.Mail.To) > 0 }

// A client that could set these could run any program, or have the node call any host.
var alertDirectives = all(unlisted|immutable,
	implemented("notification-script", anyText, "", func(c *Config) *string { return &c.Alerts.NotificationScript }),
	implemented("client-reconfig-script", anyText, "", func(c *Config) *string { return &c.Alerts.ClientReconfigScript }),
	implemented("alert-after", positiveSeconds, "15", func(c *Config) *time.Duration { return &c.Alerts.After }),
	implemented("alert-webhook", optional(checkWebhookURL), "", func(c *Config) *string { return &c.Alerts.Webhook.URL }).with(secret),
	implemented("alert-webhook-template", optional(checkTemplate), "", func(c *Config) *string { return &c.Alerts.Webhook.Template }).with(secret),
	implemented("alert-mail-to", mailboxes, "", func(c *Config) *[]string { return &c.Alerts.Mail.To }),
	implemented("alert-mail-from", optional(checkMailbox), "", func(c *Config) *string { return &c.Alerts.Mail.From }),
	implemented("alert-mail-server", mailServer, "", func(c *Config) *Endpoint { return &c.Alerts.Mail.Server }),
	implemented("alert-mail-security", oneOf("starttls", "tls", "none"), "starttls", func(c *Config) *string { return &c.Alerts.Mail.Security }),
	implemented("alert-mail-user", anyText, "", func(c *Config) *string { return &c.Alerts.Mail.User }),
	implemented("alert-mail-password", anyText, "", func(c *Config) *string { return &c.Alerts.Mail.Password }).with(secret),
)

func optional(check func(text string) error) syntax[string] {
	return checked(func(text string) error {
		if text == "" {
			return nil
		}
		return check(text)
	})
}

func checkWebhookURL(text string) error {
	if u, err := url.Parse(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("it must be a URL that starts with https:// or http://") // err would repeat it
	}
	return nil
}

var (
	placeholder  = regexp.MustCompile(`\{\{[^{}"]*\}\}`)
	placeholders = []string{"{{text}}", "{{subject}}", "{{kind}}", "{{group}}", "{{node}}"}
)

// checkTemplate leaves placeholders no place but inside strings, since "{{" is JSON nowhere else.
func checkTemplate(text string) error {
	if err := json.Unmarshal([]byte(text), new(any)); err != nil {
		return fmt.Errorf(`it must be JSON with placeholders inside strings, such as '{"text": "{{text}}"}': %w`, err)
	}
	used := placeholder.FindAllString(text, -1)
	for _, name := range used {
		if !slices.Contains(placeholders, name) {
			return fmt.Errorf("%.40q is none of %s", name, strings.Join(placeholders, ", "))
		}
	}
	if len(used) == 0 {
		return errors.New("it has no placeholder, such as {{text}}")
	}
	return nil
}

func checkMailbox(text string) error {
	if _, err := mail.ParseAddress(text); err != nil {
		return fmt.Errorf("%.80q is not a mail address", text)
	}
	return nil
}

var mailboxes = list(growingList, func(words []string) (addresses, normal []string, err error) {
	for address := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(words, " "), ",", " ")) {
		if err := checkMailbox(address); err != nil {
			return nil, nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, addresses, nil
})

var mailServer = syntax[Endpoint]{parse: func(text string) (server Endpoint, _ string, err error) {
	if text != "" {
		server, err = ParseEndpoint(text)
	}
	return server, text, err
}}

// checkAlerts also makes the paths of scripts absolute.
func (c *Config) checkAlerts() error {
	a := &c.Alerts
	switch {
	case !c.HasDirectory() && (a.ReachPeople() || a.NotificationScript+a.ClientReconfigScript != ""):
		return errors.New("alerts and their scripts tell of failovers, and so need peers, cluster-enabled or a sentinel.conf")
	case a.Webhook.Template != "" && a.Webhook.URL == "":
		return errors.New("alert-webhook-template needs alert-webhook")
	}
	for name, path := range map[string]*string{"notification-script": &a.NotificationScript, "client-reconfig-script": &a.ClientReconfigScript} {
		if *path != "" {
			*path = c.Path(*path)
		}
		if err := checkScript(name, *path); err != nil {
			return err
		}
		for _, watched := range c.Watching.Primaries {
			if err := checkScript("sentinel "+name+" "+watched.Name, watched.Options[name]); err != nil {
				return err
			}
		}
	}
	return a.Mail.check()
}

func checkScript(directive, path string) error {
	if path == "" {
		return nil
	}
	if _, err := exec.LookPath(path); err != nil {
		return fmt.Errorf("%s: %q must be an executable file: %w", directive, path, errors.Unwrap(err))
	}
	return nil
}

func (m *Mail) check() error {
	switch {
	case len(m.To) == 0 && m.From+m.Server.Host+m.User+m.Password == "":
		return nil
	case len(m.To) == 0 || m.From == "" || m.Server.Host == "":
		return errors.New("mail needs all of alert-mail-to, alert-mail-from and alert-mail-server")
	case (m.User == "") != (m.Password == ""):
		return errors.New("alert-mail-user and alert-mail-password need each other")
	case m.Password != "" && m.Security == "none" && !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, m.Server.Host):
		return errors.New("alert-mail-password would cross the network as plain text: set alert-mail-security to starttls or tls")
	}
	return nil
}
