package admin

import "testing"

func TestReportFormatsValuesAsRedisDoes(t *testing.T) {
	var r report
	r.begin("A")
	r.addSize("small", 1023)
	r.addSize("large", 3<<29)
	r.begin("B")
	r.add("flag", true)
	r.add("ratio", 2.0/3)
	r.add("path", "/a\r\nrole:slave")
	const want = "# A\r\nsmall:1023\r\nsmall_human:1023B\r\nlarge:1610612736\r\nlarge_human:1.50G\r\n" +
		"\r\n# B\r\nflag:1\r\nratio:0.67\r\npath:/a  role:slave\r\n"
	if string(r.text) != want {
		t.Errorf("got %q, want %q", r.text, want)
	}
}
