package bench

import "testing"

func TestParseLoadResult(t *testing.T) {
	const heading = `"test","rps","avg_latency_ms","max_latency_ms"` + "\n"
	got, err := parseLoadResult([]byte(heading+`"GET k","1250.50","0.2","7.5"`), 10)
	if want := (loadResult{requests: 10, perSecond: 1250.5, worstReplyMs: 7.5}); got != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	for _, output := range []string{"", `"GET","1250.50"`, heading, heading + `"GET k","inf","0.2","7.5"`, "a,b\n1,2"} {
		if _, err := parseLoadResult([]byte(output), 10); err == nil {
			t.Errorf("%q was accepted", output)
		}
	}
}
