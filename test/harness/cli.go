package harness

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// CLI runs the reference's redis-cli on the server, and returns what it printed.
func (s *Server) CLI(input string, args ...string) string {
	s.t.Helper()
	reference, err := filepath.EvalSymlinks(Redis(s.t)[0])
	Check(s.t, err)
	path := filepath.Join(filepath.Dir(reference), "redis-cli")
	cli := exec.CommandContext(s.t.Context(), path, append([]string{"-h", "127.0.0.1", "-p", strconv.Itoa(s.Port)}, args...)...)
	cli.Stdin = strings.NewReader(input)
	output, err := cli.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", cli, err, output)
	}
	return string(output)
}
