package logfile

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"regexp"
	"testing"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, level slog.Leveler) *slog.Logger {
	t.Helper()
	t.Chdir(t.TempDir())
	succeed(t, os.Mkdir("logs", 0o700))
	succeed(t, os.WriteFile("logs/log", []byte("earlier\n"), 0o600))
	log, closer, err := Open("logs/log", level)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, closer.Close()) })
	return log
}

var timeAndLevel = regexp.MustCompile(`time=\S+ level=\S+ `)

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	text, err := os.ReadFile(path)
	succeed(t, err)
	if got := timeAndLevel.ReplaceAllString(string(text), ""); got != want {
		t.Errorf("%s is %q, want %q", path, got, want)
	}
}

func TestFollowsRotation(t *testing.T) {
	log := open(t, slog.LevelInfo)
	log.Info("a")
	succeed(t, os.Rename("logs/log", "logs/log.1"))
	log.Info("b")
	succeed(t, os.Rename("logs/log", "logs/log.2"))
	succeed(t, os.WriteFile("logs/log", nil, 0o600)) // logrotate's "create"
	log.Info("c")
	succeed(t, os.Rename("logs", "moved"))
	log.Info("d")
	expectFile(t, "moved/log.1", "earlier\nmsg=a\n")
	expectFile(t, "moved/log.2", "msg=b\n")
	expectFile(t, "moved/log", "msg=c\nmsg=d\n")
}

func TestFollowsTheLevelAndQuotesText(t *testing.T) {
	var level slog.LevelVar
	log := open(t, &level)
	log.Debug("hidden")
	level.Set(slog.LevelDebug)
	log.Debug("shown", "name", "a\nforged")
	expectFile(t, "logs/log", "earlier\nmsg=shown name=\"a\\nforged\"\n")
}

func TestStandardOutputStaysOpen(t *testing.T) {
	out, err := os.CreateTemp(t.TempDir(), "")
	succeed(t, err)
	stdout := os.Stdout
	os.Stdout = out
	log, closer, err := Open("", slog.LevelInfo)
	os.Stdout = stdout
	succeed(t, errors.Join(err, closer.Close()))
	log.Info("a")
	succeed(t, out.Close())
	expectFile(t, out.Name(), "msg=a\n")
}

func TestAMissingDirectoryIsAnError(t *testing.T) {
	if _, _, err := Open(t.TempDir()+"/missing/log", slog.LevelInfo); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("error %v", err)
	}
}
