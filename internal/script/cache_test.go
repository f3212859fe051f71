package script

import (
	"fmt"
	"strings"
	"testing"
)

func (r *rig) expectCached(want bool, text string) {
	r.t.Helper()
	if got := r.cache.withSHA([]byte(shaOf([]byte(text)))) != nil; got != want {
		r.t.Errorf("%.40q is cached: %t", text, got)
	}
}

func TestTheLeastRecentlyUsedScriptsGoFirst(t *testing.T) {
	r := newRig(t)
	r.restrictions.MaxBytes = 1 << 30
	const byText, bySHA, loaded, loadedLater = "return 'text'", "return 'sha'", "return 'loaded'", "return 'later'"
	r.do("script", "load", loaded)
	r.do("eval", loadedLater, "0")
	r.do("script", "load", loadedLater)
	r.do("eval", bySHA, "0")
	for i := range 10_100 {
		if r.do("eval", fmt.Sprint("return ", i), "0"); i%5000 == 0 {
			r.do("eval", byText, "0")
			r.expect("$3 sha", "evalsha", shaOf([]byte(bySHA)), "0")
		}
	}
	for text, want := range map[string]bool{byText: true, bySHA: true, loaded: true, loadedLater: true, "return 101": false, "return 102": true} {
		r.expectCached(want, text)
	}
	if got := r.Usage().Scripts; got != 10_002 {
		t.Errorf("%d scripts are cached", got)
	}
}

func padded(n, bytes int) string { return fmt.Sprint("return ", n, " --", strings.Repeat("x", bytes)) }

func TestTheCacheLeavesHalfOfTheMemory(t *testing.T) {
	r := newRig(t)
	for i := range 20 {
		r.expect(fmt.Sprint(":", i), "eval", padded(i, 1<<20), "0")
		r.expect("$40", "script", "load", padded(-i-1, 1<<20))
	}
	if u := r.Usage(); u.Scripts != 6 || u.CacheBytes > 8<<20 {
		t.Errorf("the cache holds %+v", u)
	}
	r.expectCached(true, padded(-20, 1<<20))
	r.expectCached(false, padded(-1, 1<<20))
	r.expect(":3000000", "eval", "return #('x'):rep(3e6)", "0")
	r.expect("-OOM not enough memory for the script: script-max-memory allows 16777216 bytes, of which cached scripts hold 629",
		"eval", "local t = {} for i = 1, 13 do t[i] = ('x'):rep(1e6) end", "0")

	r.restrictions.MaxBytes = 1 << 20
	if r.expect(":1", "eval", "return 1", "0"); r.Usage().CacheBytes > 10_000 {
		t.Errorf("under a lower limit the cache holds %+v", r.Usage())
	}
}

func TestAScriptTooLargeToCacheStillRuns(t *testing.T) {
	r := newRig(t)
	r.do("eval", "return 1", "0")
	r.expect(":7", "eval", padded(7, 5<<20), "0")
	r.expect("-OOM The script takes 524", "script", "load", padded(7, 5<<20))
	r.expect("-OOM not enough memory", "eval", padded(7, 17<<20), "0")
	r.expectCached(true, "return 1")
}
