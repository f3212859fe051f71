package test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

func TestClusterWaitsForRoomOnTheTargetsDisk(t *testing.T) {
	awaitGroupPlace(t)
	c := harness.NewCluster(t, 3, 0)
	for _, member := range c.Members {
		wrapper := []string{"unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=96m none "$0" && exec "$@"`, member.Dir}
		if output, err := exec.Command(wrapper[0], append(wrapper[1:], "true")...).CombinedOutput(); err != nil {
			t.Skipf("needs unshare and mount namespaces: %v: %s", err, output)
		}
		member.Program = slices.Concat(wrapper, member.Program)
	}
	r := drainSlowly(t, c)
	hog := fmt.Sprintf("/proc/%d/root%s/hog", r.target.PID(), r.target.Dir)
	if err := os.WriteFile(hog, make([]byte, 96<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	r.source.Do("SETRANGE", lowTag+"large", "0", string(make([]byte, 8<<20))) // more than the log has reserved
	want := r.source.Dataset()
	r.SetMoveRate("0")
	r.awaitSetback("no space left")
	harness.Check(t, os.Remove(hog))
	r.ExpectSoundData().Expect(t, want, "after the drain")
}
