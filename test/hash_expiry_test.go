package test

import (
	"strconv"
	"testing"
	"time"

	"redoubt/test/harness"
)

func TestFieldsExpireUnaskedAndStayGone(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t, durable...)
	c := server.Connect()
	for key, count := range map[string]int{"small": 3, "large": 2000} {
		args := []string{"HSETEX", key, "PX", "50", "FIELDS", strconv.Itoa(count)}
		for i := range count {
			args = append(args, strconv.Itoa(i), "v")
		}
		c.Must(args...)
	}
	harness.Eventually(t, "the sweep to empty the hashes", func() bool { return c.Must("DBSIZE").Int() == 0 })
	c.Expect(":7", "HINCRBY", "small", "0", "7") // Replay would refuse this if it still found "v".
	c = server.Crash().Connect()
	c.Expect(`["0" "7"]`, "HGETALL", "small")
	c.Expect("[:-1]", "HTTL", "small", "FIELDS", "1", "0")
}

func TestReplayMeetsFieldsThatHaveExpiredSince(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t, durable...)
	c := server.Connect()
	due := time.Now().Add(time.Second)
	c.Must("HSETEX", "h", "PXAT", strconv.FormatInt(due.UnixMilli(), 10), "FIELDS", "3", "saved", "1", "int", "1", "float", "1")
	c.Must("BGREWRITEAOF")
	c.AwaitPersistence()
	c.Pipeline([][]string{{"HPERSIST", "h", "FIELDS", "1", "saved"}, {"HINCRBY", "h", "int", "1"}, {"HINCRBYFLOAT", "h", "float", "1"}})
	if time.Now().After(due) {
		t.Skip("the fields expired before the commands arrived")
	}
	server.Kill()
	time.Sleep(time.Until(due) + 2*time.Millisecond)
	server.Start().Connect().Expect(`["saved" "1"]`, "HGETALL", "h")
}

func TestRedis7LoadsOurDumpOnceNoFieldHasATime(t *testing.T) {
	t.Parallel()
	harness.RedoubtOnly(t)
	server := harness.Start(t, durable...)
	c := server.Connect()
	c.Must("SELECT", "9")
	c.Must("HSETEX", "h", "EX", "1000", "FIELDS", "1", "f", "v")
	withDumpOf(t, harness.Redis8(t), server).ExpectDataset(server.Dataset(), "in Redis 8")
	c.Must("HPERSIST", "h", "FIELDS", "1", "f")
	withDumpOf(t, harness.Redis(t), server).ExpectDataset(server.Dataset(), "in Redis 7.2")
}
