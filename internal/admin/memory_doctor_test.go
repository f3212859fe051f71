package admin

import (
	"strings"
	"testing"
)

func TestDoctorNamesEachTroubleAlone(t *testing.T) {
	const mb = 1 << 20
	for want, change := range map[string]func(*symptoms){
		"Nothing is amiss: 100 MB": func(s *symptoms) { s.limit, s.evicts = 100*mb, true },
		"near the limit of 105 MB": func(s *symptoms) { s.limit = 105 * mb },
		"machine's 1000 MB":        func(s *symptoms) { s.limit = 900 * mb },
		"buffers hold 50 MB":       func(s *symptoms) { s.clients = 50 * mb },
		"holes of 80 MB":           func(s *symptoms) { s.compactable, s.resident = 80*mb, 190*mb },
		"90 MB are resident with":  func(s *symptoms) { s.resident = 190 * mb },
	} {
		s := symptoms{footprint: footprint{data: 100 * mb}, resident: 110 * mb, system: 1000 * mb}
		change(&s)
		if got := s.diagnosis(); !strings.Contains(got, want) || strings.Count(got, "\n") != 1 {
			t.Errorf("got %q, want one line with %q", got, want)
		}
	}
}
