package tool

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func inBerlin(t testing.TB) time.Time {
	t.Helper()
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return time.Date(2027, 1, 31, 18, 0, 0, 0, zone)
}

func TestTimesAsPeopleWriteThem(t *testing.T) {
	for want, texts := range map[string][]string{
		"2027-01-31T13:05:00Z": {
			"2027-01-31T13:05:00Z", "2027-01-31t13:05z", "2027-01-31 14:05:00+01:00", "2027-01-31 08:05:00 -0500", "2027-01-31 15:05:00+02",
			"2027-01-31 13:05 UTC", " 2027-01-31 14:05\n", "14:05", "14:05:00", "1801400700", "@1801400700",
		},
		"2027-01-31T13:05:00.25Z": {"2027-01-31T14:05:00.250000+01:00", "14:05:00,25", "1801400700.25", "1801400700250", "1801400700250000"},
		"2027-06-30T22:00:00Z":    {"2027-07-01"},
		"2026-10-25T02:00:00Z":    {"2026-10-25 03:00"},
	} {
		for _, text := range texts {
			if got, err := parseTime(text, inBerlin(t)); err != nil || got.UTC().Format(time.RFC3339Nano) != want {
				t.Errorf("%q gives %v, %v", text, got.UTC(), err)
			}
		}
	}
	for want, texts := range map[string][]string{
		"is not a time":       {"", "52410", "20270131", "yesterday", "2027-02-30", "25:00", "01/02/2027", "2027-01-31 14:05 EST", "0001-01-01T00:00:00Z"},
		"skipped or repeated": {"2026-10-25 02:30", "2027-03-28 02:30"},
	} {
		for _, text := range texts {
			if got, err := parseTime(text, inBerlin(t)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q gives %v, %v", text, got, err)
			}
		}
	}
}

func FuzzTime(f *testing.F) {
	for _, text := range []string{"2027-01-31T13:05:00.5+01:00", "14:05", "1801400700.25", "0002-01-01"} {
		f.Add(text)
	}
	now := inBerlin(f)
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := parseTime(text, now); err == nil && at.IsZero() {
			t.Errorf("%q would stand for the log's end", text)
		}
	})
}
