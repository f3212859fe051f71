package config

// Alerts is the settings of scripts, webhooks and mail.
type Alerts struct {
	NotificationScript, ClientReconfigScript string
}

var alertDirectives []*directive

func (c *Config) checkAlerts() error { return nil }
