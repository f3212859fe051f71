package test

import (
	"strconv"
	"testing"
	"time"

	"redoubt/test/harness"
)

func TestKeysExpireUntouched(t *testing.T) {
	t.Parallel()
	const count = 3000
	server := harness.Start(t, durable...)
	c := server.Connect()
	commands := [][]string{{"SELECT", "9"}, {"SET", "stays", "v", "EX", "10000"}}
	for i := range count {
		key := strconv.Itoa(i)
		commands = append(commands, []string{[]string{"SET", "SADD", "RPUSH"}[i%3], key, "v"}, []string{"PEXPIRE", key, "100"})
	}
	c.Pipeline(commands)
	harness.Eventually(t, "active expiry", func() bool { return c.InfoInt("expired_keys") == count })
	c.Expect(":1", "DBSIZE")

	c = server.Crash().Connect()
	c.Must("SELECT", "9")
	c.Expect(`["stays"]`, "KEYS", "*")
}

// Replay happens later than the commands did, and has to give the results that they gave.
func TestRestartNeitherRevivesNorLosesKeys(t *testing.T) {
	t.Parallel()
	const life = 500 * time.Millisecond
	millis := strconv.FormatInt(life.Milliseconds(), 10)
	server := harness.Start(t, durable...)
	c := server.Connect()
	c.Must("SET", "reborn", "10", "PX", "1")
	harness.Eventually(t, "the key to expire", func() bool { return c.Must("EXISTS", "reborn").Int() == 0 })
	c.Pipeline([][]string{
		{"INCR", "reborn"},
		{"SET", "doomed", "10", "PX", millis}, {"INCR", "doomed"},
		{"SET", "reprieved", "10", "PX", millis}, {"INCR", "reprieved"}, {"PERSIST", "reprieved"},
	})
	server.Kill()
	time.Sleep(life + time.Millisecond)
	server.Start().Connect().Expect(`["1" nil "11"]`, "MGET", "reborn", "doomed", "reprieved")
}
