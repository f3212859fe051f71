package tool

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"redoubt/internal/backup"
)

// Target is a point in a log. The zero value is the log's end.
type Target struct {
	time      time.Time
	offset    int64
	hasOffset bool
}

// AtOffset takes an offset in the log.
func AtOffset(text string) (Target, error) {
	offset, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || offset < 0 {
		return Target{}, fmt.Errorf("%q is not an offset in the log, such as `redoubt check --log` lists", text)
	}
	return Target{offset: offset, hasOffset: true}, nil
}

// AtTime takes a time as people write it.
func AtTime(text string) (Target, error) {
	at, err := parseTime(text, time.Now())
	return Target{time: at}, err
}

func (t Target) isEnd() bool { return t == Target{} }

// compare is negative for a point before the target, and positive for one after it.
func (t Target) compare(p backup.Point) int {
	if t.hasOffset {
		return cmp.Compare(p.Offset, t.offset)
	}
	return p.Time.Compare(t.time)
}

func (t Target) String() string {
	if t.hasOffset {
		return fmt.Sprint("offset ", t.offset)
	}
	return timeText(t.time)
}

// timeText has the log's precision, so that what is shown can be given back.
func timeText(t time.Time) string { return t.Local().Format("2006-01-02T15:04:05.000000Z07:00") }

func pointText(p backup.Point) string {
	return fmt.Sprintf("%s (offset %d)", timeText(p.Time), p.Offset)
}

var (
	// Ten digits are the seconds of any time from 2001 on; more are their fraction, with or without a point.
	unixTime  = regexp.MustCompile(`^@?(\d{10})(?:\.(\d{1,9})|(\d{3}|\d{6}|\d{9}))?$`)
	dateStart = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[T ]|$)`)
	zones     = []string{"Z07:00", " Z07:00", "Z0700", " Z0700", "Z07", " Z07"}
	clocks    = []string{"15:04:05", "15:04"}
)

// parseTime takes a time without a zone as being in now's, and one without a date as being on now's.
func parseTime(given string, now time.Time) (time.Time, error) {
	text := strings.ToUpper(strings.TrimSpace(given))
	if fields := unixTime.FindStringSubmatch(text); fields != nil {
		seconds, _ := strconv.ParseInt(fields[1], 10, 64)
		nanoseconds, _ := strconv.ParseInt((fields[2] + fields[3] + "000000000")[:9], 10, 64)
		return time.Unix(seconds, nanoseconds), nil
	}
	date, clock := now.Format(time.DateOnly), text
	if fields := dateStart.FindStringSubmatch(text); fields != nil {
		if date, clock = fields[1], text[len(fields[0]):]; clock == "" {
			clock = "00:00"
		}
	}
	text = date + " " + strings.Replace(clock, " UTC", "Z", 1)
	for _, layout := range clocks {
		layout = time.DateOnly + " " + layout
		for _, zone := range zones {
			if t, err := time.Parse(layout+zone, text); err == nil && t.Year() > 1 {
				return t, nil
			}
		}
		if wallClock, err := time.Parse(layout, text); err == nil && wallClock.Year() > 1 {
			return inZone(wallClock, now.Location(), given)
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a time such as 2027-01-31T14:05:00Z, "2027-01-31 14:05" or 14:05:30 in local time, or Unix time`, given)
}

// inZone refuses a reading of the clock that daylight saving skips or repeats.
func inZone(wallClock time.Time, zone *time.Location, given string) (time.Time, error) {
	meanings := make(map[int64]time.Time)
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, assumed := wallClock.Add(near).In(zone).Zone()
		t := wallClock.Add(-time.Duration(assumed) * time.Second).In(zone)
		if _, actual := t.Zone(); actual == assumed {
			meanings[t.Unix()] = t
		}
	}
	for _, t := range meanings {
		if len(meanings) == 1 {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("the local time %q is skipped or repeated when the clocks change: add its offset from UTC, such as +01:00", given)
}
