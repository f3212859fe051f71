package test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"redoubt/test/harness"
)

func TestGroupGoesOnWithoutAMemberWhoseDiskIsFull(t *testing.T) {
	g := newTrio(t)
	cramped := g.Members[0]
	wrapper := []string{"unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=32m none "$0" && exec "$@"`, cramped.Dir}
	if output, err := exec.Command(wrapper[0], append(wrapper[1:], "true")...).CombinedOutput(); err != nil {
		t.Skipf("needs unshare and mount namespaces: %v: %s", err, output)
	}
	cramped.Program = slices.Concat(wrapper, cramped.Program)
	g.Start().HandOverTo(cramped)
	hog := fmt.Sprintf("/proc/%d/root%s/hog", cramped.PID(), cramped.Dir)
	if err := os.WriteFile(hog, make([]byte, 32<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}

	written, value := 0, strings.Repeat("v", 100<<10)
	harness.Eventually(t, "the group to leave the full disk behind", func() bool {
		primary := g.Primary()
		c := primary.Connect()
		defer c.Close()
		if reply, _ := c.Try("SET", fmt.Sprint("key", written), value); reply.Text == "OK" {
			written++
		}
		return primary != cramped && !primary.Status().Node(cramped.Addr()).InSync
	})
	g.Do("SET", fmt.Sprint("key", written), value)
	awaitGroupProblem(t, g.Primary(), "no space left")

	harness.Check(t, os.Remove(hog))
	if dataset := g.ExpectEqualCopies(); len(dataset) != written+1 {
		t.Errorf("the group has %d keys of %d", len(dataset), written+1)
	}
}
