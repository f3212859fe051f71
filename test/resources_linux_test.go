package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"redoubt/test/harness"
)

// The positions of fields in /proc/PID/stat, counted from the one after the name.
const (
	parentField       = 1
	childFaultsField  = 8 // of the children that have been waited for
	addressSpaceField = 20
)

// processStat returns -1 for a process that has gone.
func processStat(pid string, field int) int {
	stat, err := os.ReadFile(filepath.Join("/proc", pid, "stat"))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if err != nil || len(fields) <= field {
		return -1
	}
	n, _ := strconv.Atoi(fields[field])
	return n
}

func TestSnapshotsStartNoProcess(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t)
	c := server.Connect()
	addBallast(c)
	for _, command := range []string{"BGSAVE", "BGREWRITEAOF"} {
		c.Must(command)
		processes, err := os.ReadDir("/proc")
		harness.Check(t, err)
		for _, process := range processes {
			if processStat(process.Name(), parentField) == server.PID() {
				t.Errorf("%s started process %s", command, process.Name())
			}
		}
		c.AwaitPersistence()
		if faults := processStat(strconv.Itoa(server.PID()), childFaultsField); faults != 0 {
			t.Errorf("after %s, finished children have had %d page faults", command, faults)
		}
	}
	if !exists(t, dumpPath(server)) {
		t.Error("BGSAVE wrote nothing")
	}
}

// Address space is measured, as memory that is reserved but untouched is not resident.
func TestLengthInAHeaderAllocatesNothing(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	const claimedBytes = 512 << 20
	server := harness.Start(t, "--appendonly", "no")
	pid := strconv.Itoa(server.PID())
	before := processStat(pid, addressSpaceField)
	for range 20 {
		for _, header := range []string{fmt.Sprintf("*2\r\n$4\r\nECHO\r\n$%d\r\nstart", claimedBytes), "*2147483647\r\n$3\r\nDEL\r\n"} {
			c := server.Connect()
			c.Send("PING\r\n" + header)
			c.ExpectNext("+PONG")
			c.Send("$1\r\nk\r\n")
		}
	}
	awaitClients(t, server.Connect(), 41)
	if grown := processStat(pid, addressSpaceField) - before; before <= 0 || grown >= 2*claimedBytes {
		t.Errorf("40 headers grew the address space from %d bytes by %d", before, grown)
	}
}
