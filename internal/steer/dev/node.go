package dev

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"redoubt/internal/steer"
)

const stopPatience = 15 * time.Second

// node is one member, through any number of processes.
type node struct {
	address, peers     string
	port, sentinelPort int
	dir                string

	process   *exec.Cmd
	ended     chan struct{}
	endedAt   time.Time // set before ended is closed
	restartAt time.Time // zero until its end has been noticed
}

func newNodes(dir string, firstPort, firstSentinelPort int) (nodes []*node) {
	var peers []string
	for i := range nodeCount {
		peers = append(peers, addressOf(firstPort+i))
	}
	for i, address := range peers {
		nodes = append(nodes, &node{
			address: address, peers: strings.Join(peers, ","), port: firstPort + i, sentinelPort: firstSentinelPort + i,
			dir: filepath.Join(dir, fmt.Sprint("node", i+1)),
		})
	}
	return nodes
}

func (n *node) logPath() string { return n.dir + ".log" }

func (n *node) start() error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(n.dir, 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(n.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close() //nolint:errcheck // only the child writes to it
	process := exec.Command(executable, "server", "--bind", loopback, "--port", strconv.Itoa(n.port),
		"--sentinel-port", strconv.Itoa(n.sentinelPort), "--peers", n.peers)
	process.Dir, process.Stdout, process.Stderr, process.SysProcAttr = n.dir, log, log, childAttributes()
	if err := process.Start(); err != nil {
		return err
	}
	n.process, n.ended, n.restartAt = process, make(chan struct{}), time.Time{}
	go func() {
		_ = process.Wait() // ProcessState says how it went
		n.endedAt = time.Now()
		close(n.ended)
	}()
	return nil
}

func (n *node) pid() int { return n.process.Process.Pid }

func (n *node) isRunning() bool {
	select {
	case <-n.ended:
		return false
	default:
		return n.process != nil
	}
}

// lastWords is the last line of the node's log, where a server says why it cannot run.
func (n *node) lastWords() string {
	log, err := os.ReadFile(n.logPath())
	if err != nil {
		return err.Error()
	}
	log = bytes.TrimSpace(log)
	return steer.Printable(string(log[bytes.LastIndexByte(log, '\n')+1:]))
}

// stopAll returns when every process has ended. Signals fail only for one that has already.
func stopAll(nodes []*node, signal syscall.Signal) {
	for _, n := range nodes {
		if n.isRunning() {
			_ = n.process.Process.Signal(signal)
			defer time.AfterFunc(stopPatience, func() { _ = n.process.Process.Kill() }).Stop()
		}
	}
	for _, n := range nodes {
		if n.process != nil {
			<-n.ended
		}
	}
}
