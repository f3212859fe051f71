package test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

var fakeID = strings.Repeat("a", 40)

// fakePrimary says to a replica whatever a test wants.
type fakePrimary struct {
	t        *testing.T
	listener *net.TCPListener
	replica  *harness.Server
}

func startFakePrimary(t *testing.T, flags ...string) *fakePrimary {
	harness.RedoubtOnly(t)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	harness.Check(t, listener.SetDeadline(time.Now().Add(harness.Patience)))
	p := &fakePrimary{t, listener, harness.Start(t, flags...)}
	p.replica.Do("SET", "old", "data")
	p.replica.Do("REPLICAOF", "127.0.0.1", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	return p
}

// answer greets the replica's next connection, and answers its PSYNC.
func (p *fakePrimary) answer(reply string) (conn net.Conn, request string) {
	conn, err := p.listener.Accept()
	harness.Check(p.t, err)
	p.t.Cleanup(func() { _ = conn.Close() })
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		count, _ := strconv.Atoi(lines.Text()[1:])
		var args []string
		for range count {
			lines.Scan() // the length
			lines.Scan()
			args = append(args, lines.Text())
		}
		if args[0] == "PSYNC" {
			_, err = conn.Write([]byte(reply))
			harness.Check(p.t, err)
			return conn, strings.Join(args, " ")
		}
		_, _ = conn.Write([]byte("+OK\r\n"))
	}
	p.t.Fatal("the replica hung up before PSYNC")
	return nil, ""
}

func dumpOf(t *testing.T, program harness.Program, commands ...[]string) string {
	s := program.New(t).Start()
	s.Connect().Pipeline(append(commands, []string{"SAVE"}))
	dump, err := os.ReadFile(filepath.Join(s.Dir, "dump.rdb"))
	harness.Check(t, err)
	return string(dump)
}

func fullSyncOf(dump string) string {
	return fmt.Sprintf("+FULLRESYNC %s 100\r\n$%d\r\n%s", fakeID, len(dump), dump)
}

func TestABadSnapshotLeavesTheOldData(t *testing.T) {
	t.Parallel()
	dump := dumpOf(t, harness.Subject(t), []string{"SET", "key1", "value"}, []string{"SET", "key2", "value"})
	unchecked := dump[:len(dump)-8] + strings.Repeat("\x00", 8)
	for cause, reply := range map[string]string{
		"ended before the snapshot did": strings.TrimSuffix(fullSyncOf(dump), dump[len(dump)-12:]),
		"before the snapshot did":       "+FULLRESYNC " + fakeID + " 100\r\n$EOF:" + fakeID + "\r\n" + dump,
		"checksum":                      fullSyncOf(strings.Replace(dump, "value", "VALUE", 1)),
		"occurs twice":                  fullSyncOf(strings.Replace(unchecked, "key2", "key1", 1)),
		"RDB offset":                    fullSyncOf("REDIS0011\x00\x81\x00\x00\x7f\xff\xff\xff\xff\xff"),
		"does not speak as Redis":       "HTTP/1.1 400 Bad Request\r\n",
		"answered PSYNC with":           "+FULLRESYNC role:master 1\r\n",
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			for _, flags := range [][]string{nil, logOff} {
				p := startFakePrimary(t, flags...)
				want := p.replica.Dataset()
				conn, _ := p.answer(reply)
				harness.Check(t, conn.(*net.TCPConn).CloseWrite())
				p.replica.AwaitInfo("master_link_error", cause)
				if p.replica.ExpectDataset(want, "in memory"); flags == nil {
					p.replica.Crash().ExpectDataset(want, "on disk")
				}
			}
		})
	}
}

func TestTheOldDataIsServedUntilTheNewIsWhole(t *testing.T) {
	t.Parallel()
	p := startFakePrimary(t)
	reply := fullSyncOf(dumpOf(t, harness.Subject(t), []string{"SET", "new", "data"}))
	conn, _ := p.answer(reply[:len(reply)-1])
	p.replica.AwaitInfo("master_sync_in_progress", "1")
	c := p.replica.Connect()
	c.Expect(`["data" nil]`, "MGET", "old", "new")
	_, err := conn.Write([]byte(reply[len(reply)-1:]))
	harness.Check(t, err)
	p.replica.AwaitInfo("master_link_status", "up")
	c.Expect(`[nil "data"]`, "MGET", "old", "new")
}

func TestAStreamThatCannotBeAppliedIsNeverSkipped(t *testing.T) {
	t.Parallel()
	dump := dumpOf(t, harness.Subject(t))
	good, multi, half, exec := harness.Encode("SET", "good", "1"), harness.Encode("MULTI"), harness.Encode("SET", "half", "1"), harness.Encode("EXEC")
	for cause, bad := range map[string]string{
		`does not know ("JSON.SET"`: multi + half + harness.Encode("JSON.SET", "k", "$", "1") + exec,
		"lpush failed: WRONGTYPE":   multi + half + harness.Encode("LPUSH", "good", "a") + exec,
		"a script in place":         harness.Encode("EVAL", "return 1", "0"),
		"invalid bulk length":       "*1\r\n$-5\r\n",
		"is not a command":          "SET half 1\r\n",
		"closed the connection":     multi + half + "*1\r\n$999999999999999\r\n",
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			p := startFakePrimary(t)
			conn, _ := p.answer(fullSyncOf(dump) + good + bad + harness.Encode("SET", "later", "1"))
			harness.Check(t, conn.(*net.TCPConn).CloseWrite())
			p.replica.AwaitInfo("master_link_error", cause)
			p.replica.AwaitInfo("loading", "0")
			p.replica.Connect().Expect(`["good"]`, "KEYS", "*")

			want := "PSYNC ? -1"
			if cause == "closed the connection" {
				want = fmt.Sprint("PSYNC ", fakeID, " ", 100+len(good)+1)
			}
			if _, request := p.answer(""); request != want {
				t.Errorf("the replica then sent %s, want %s", request, want)
			}
			p.replica.Crash().Connect().Expect(`["good"]`, "KEYS", "*")
		})
	}
}

// A Redis whose AUTH has been renamed quotes the arguments back.
func TestThePrimarysPasswordIsNeverShown(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	primary := harness.Redis(t).New(t, "--rename-command", "AUTH", "LOGIN").Start()
	replica := harness.Start(t, append(primary.ReplicaOf(), "--masterauth", strings.Repeat("hunter2", 30))...)
	replica.AwaitInfo("master_link_error", "unknown command")
	if shown := replica.Info("master_link_error") + replica.Output(); strings.Contains(shown, "hunter2") {
		t.Errorf("the password is shown in:\n%s", shown)
	}
}
