package config

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
)

// WatchTexts are the options that were given for a watched primary, by name. A renamed command's is "rename-command NAME".
type WatchTexts map[string]string

// WatchOptions are what WatchTexts mean.
type WatchOptions struct {
	Quorum, ParallelSyncs                    int
	DownAfter, FailoverTimeout, RebootPeriod time.Duration
	User, Password                           string
	NotificationScript, ClientReconfigScript string
}

// ErrScriptOverNetwork is why Set refuses a script: whoever could name one could run any program.
var ErrScriptOverNetwork = errors.New("a script can be named only in the configuration file")

// WatchOptionArity returns how many values an option takes, or zero if there is no such option.
func WatchOptionArity(name string) int {
	switch name {
	case "rename-command":
		return 2
	case "quorum", "parallel-syncs", "down-after-milliseconds", "failover-timeout", "master-reboot-down-after-period", "primary-reboot-down-after-period",
		"auth-user", "auth-pass", "notification-script", "client-reconfig-script":
		return 1
	}
	return 0
}

// Set checks and keeps an option, which is given as many values as WatchOptionArity says.
func (t WatchTexts) Set(name string, values ...string) (err error) {
	text := values[0]
	switch name {
	case "notification-script", "client-reconfig-script":
		return ErrScriptOverNetwork
	case "rename-command":
		name, text = name+" "+strings.ToUpper(values[0]), values[1]
	case "master-reboot-down-after-period", "primary-reboot-down-after-period":
		name = "master-reboot-down-after-period"
		_, text, err = count.parse(text)
	case "auth-user", "auth-pass":
	default:
		_, text, err = positive.parse(text)
	}
	if err == nil {
		t[name] = text
	}
	return err
}

// Command returns the name under which the servers know a command, which is given in capitals.
func (t WatchTexts) Command(name string) string { return cmp.Or(t["rename-command "+name], name) }

// Read fills in Redis Sentinel's defaults, and the scripts that are for all primaries.
func (t WatchTexts) Read(alerts Alerts) WatchOptions {
	number := func(name string, usual int) int {
		given, _ := strconv.Atoi(t[name]) // Set has checked it
		return cmp.Or(given, usual)
	}
	duration := func(name string, usual int) time.Duration {
		return time.Duration(number(name, usual)) * time.Millisecond
	}
	return WatchOptions{
		Quorum: number("quorum", 1), ParallelSyncs: number("parallel-syncs", 1),
		DownAfter: duration("down-after-milliseconds", 30_000), FailoverTimeout: duration("failover-timeout", 180_000),
		RebootPeriod: duration("master-reboot-down-after-period", 0),
		User:         t["auth-user"], Password: t["auth-pass"],
		NotificationScript:   cmp.Or(t["notification-script"], alerts.NotificationScript),
		ClientReconfigScript: cmp.Or(t["client-reconfig-script"], alerts.ClientReconfigScript),
	}
}
