package test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"redoubt/test/harness"
)

const s3AccessKey, s3SecretKey = "backup-test", "a-secret-that-no-log-shows"

// withS3Keys runs a program with the test's credentials, and without those of whoever runs the test.
func withS3Keys(program ...string) []string {
	return append([]string{"env", "-i", "GORACE=atexit_sleep_ms=0", "AWS_ACCESS_KEY_ID=" + s3AccessKey, "AWS_SECRET_ACCESS_KEY=" + s3SecretKey}, program...)
}

// startBackedUp starts a server that sends its log after a second.
func startBackedUp(t *testing.T, destination string, flags ...string) *harness.Server {
	t.Helper()
	harness.RedoubtOnly(t)
	program := harness.Program(withS3Keys(harness.Subject(t)...))
	server := program.New(t, append([]string{"--backup-to", destination, "--backup-log-period", "1"}, flags...)...).Start()
	awaitArchive(t, server)
	return server
}

func awaitArchive(t *testing.T, server *harness.Server) {
	t.Helper()
	c := server.Connect()
	defer c.Close()
	harness.Eventually(t, "the backup to catch up", func() bool {
		return c.Info("backup_status") == "ok" && c.Info("backup_pending_bytes") == "0"
	})
}

func shutDown(t *testing.T, server *harness.Server) {
	t.Helper()
	if server.Signal(os.Interrupt); server.Wait() != 0 {
		t.Fatal("the shutdown failed")
	}
}

func subcommand(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	harness.RedoubtOnly(t)
	line := append(withS3Keys(harness.Subject(t)[0]), args...)
	return exec.CommandContext(t.Context(), line[0], line[1:]...)
}

func succeeds(t *testing.T, args ...string) (output string) {
	t.Helper()
	printed, err := subcommand(t, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("redoubt %q: %v\n%s", args, err, printed)
	}
	return string(printed)
}

func failsWith(t *testing.T, want string, args ...string) (output string) {
	t.Helper()
	process := subcommand(t, args...)
	printed, _ := process.CombinedOutput()
	if status := process.ProcessState.ExitCode(); status != 1 || !strings.Contains(string(printed), want) {
		t.Fatalf("redoubt %q should fail with %q, but gave status %d and:\n%s", args, want, status, printed)
	}
	return string(printed)
}

// restored starts a server on what a restore makes.
func restored(t *testing.T, source string, flags ...string) *harness.Server {
	t.Helper()
	server := harness.Subject(t).New(t)
	succeeds(t, append([]string{"restore", source, "--dir", server.Dir}, flags...)...)
	return server.Start()
}

// flagsBefore asks check for the flags that restore all before the last command that it lists.
func flagsBefore(t *testing.T, source string, filters ...string) []string {
	t.Helper()
	listing := succeeds(t, append([]string{"check", source}, filters...)...)
	advice := regexp.MustCompile(`give restore: (.*)`).FindStringSubmatch(listing)
	if advice == nil {
		t.Fatalf("check found nothing:\n%s", listing)
	}
	return strings.Fields(advice[1])
}

func timeNow() string { return time.Now().Format(time.RFC3339Nano) }

func writeSome(server *harness.Server, workload *harness.Workload) {
	writes := make([][]string, 200)
	for i := range writes {
		writes[i] = workload.Write()
	}
	c := server.Connect()
	defer c.Close()
	c.Pipeline(writes)
}

func glob(t *testing.T, pattern ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(pattern...))
	harness.Check(t, err)
	return paths
}

// s3Server is rclone's, which checks each request's signature.
type s3Server struct {
	t       *testing.T
	dir     string
	address string
	process *exec.Cmd
}

func startS3(t *testing.T) *s3Server {
	t.Helper()
	if _, err := exec.LookPath("rclone"); err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs rclone on PATH, as an S3 server: %v", err)
	} else if err != nil {
		t.Skipf("needs rclone on PATH, as an S3 server: %v", err)
	}
	place := harness.Subject(t).New(t) // for its folder and its free port
	s := &s3Server{t: t, dir: place.Dir, address: place.Addr()}
	harness.Check(t, os.Mkdir(filepath.Join(s.dir, "bucket"), 0o700))
	s.start()
	t.Cleanup(s.stop)
	return s
}

func (s *s3Server) url(prefix string) string {
	return "s3://bucket/" + prefix + "?region=us-east-1&endpoint=http://" + s.address
}

func (s *s3Server) start() {
	s.t.Helper()
	s.process = exec.Command("rclone", "serve", "s3", s.dir, "--addr", s.address, "--auth-key", s3AccessKey+","+s3SecretKey, "--config", "", "--cache-dir", s.t.TempDir())
	harness.Check(s.t, s.process.Start())
	harness.Eventually(s.t, "rclone to listen", func() bool {
		conn, err := net.Dial("tcp", s.address)
		return err == nil && conn.Close() == nil
	})
}

func (s *s3Server) stop() {
	_ = s.process.Process.Kill() // it may have been stopped before
	_ = s.process.Wait()
}
