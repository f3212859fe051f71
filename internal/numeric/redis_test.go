package numeric

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

var sampleCount = flag.Int("samples", 10_000, "random inputs to each comparison with Redis")

// samples returns seeded text in every shape of number, and near misses.
func samples(seed uint64) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	tokens := strings.Split("0|0|1|5|9|25|308|324|4932|.|.|-|+|e|E|e-|0x|p|f|inf|inity|nan| |_|\x00", "|")
	shapes := []func() string{
		func() string { return fmt.Sprint(math.Float64frombits(random.Uint64())) },
		func() string { return fmt.Sprint(random.NormFloat64() * math.Pow10(random.IntN(40)-12)) },
		func() string { return fmt.Sprint(math.Ldexp(1, random.IntN(2100)-1076)) },
		func() string { return fmt.Sprintf("%de%d", random.Int64()>>random.IntN(63), random.IntN(50)-25) },
		func() string { return fmt.Sprintf("%d.%d%d", random.IntN(999)-499, random.Uint64(), random.Uint64()) },
		func() string {
			return fmt.Sprintf("0x%x.%xp%d", random.IntN(99), random.Uint64(), random.IntN(2300)-1150)
		},
		func() (text string) {
			for range random.IntN(6) {
				text += tokens[random.IntN(len(tokens))]
			}
			return text
		},
	}
	texts := make([]string, *sampleCount)
	for i := range texts {
		texts[i] = shapes[random.IntN(len(shapes))]()
	}
	return texts
}

func TestPrintedScoresReadBack(t *testing.T) {
	for _, text := range samples(1) {
		if f, ok := ParseFloat([]byte(text)); ok {
			printed := AppendFloat(nil, f)
			if back, err := strconv.ParseFloat(string(printed), 64); err != nil || math.Float64bits(back) != math.Float64bits(f) {
				t.Fatalf("%v prints as %s", f, printed)
			}
		}
	}
}

// startRedis runs a private Redis 7.2, or skips the test outside CI.
func startRedis(t *testing.T) *redis.Client {
	version, err := exec.Command("redis-server", "--version").Output()
	if err != nil || !strings.Contains(string(version), " v=7.2.") {
		if os.Getenv("CI") != "" {
			t.Fatal("CI needs Redis 7.2 as redis-server on PATH")
		}
		t.Skip("needs Redis 7.2 as redis-server on PATH")
	}
	// A relative path stays within the length limit of a socket's name.
	t.Chdir(t.TempDir())
	const socket = "redis.sock"
	// Only the large form of a sorted set keeps the sign of -0.
	server := exec.CommandContext(t.Context(), "redis-server",
		"--port", "0", "--unixsocket", socket, "--save", "", "--zset-max-listpack-entries", "0")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for range 1000 {
		if _, err := os.Stat(socket); err == nil {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: socket, Protocol: 2, ReadTimeout: time.Minute})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// compare runs a script once for each set of arguments, and wants ours to
// give the same text. An error from Redis counts as refused or notFinite.
func compare(t *testing.T, client *redis.Client, script string, inputs [][]string, ours func(args []string) string) {
	pipeline := client.Pipeline()
	replies := make([]*redis.Cmd, len(inputs))
	for i, args := range inputs {
		replies[i] = pipeline.Eval(t.Context(), "redis.call('DEL', 'k') "+script, nil, args)
	}
	if _, err := pipeline.Exec(t.Context()); err != nil && !errors.As(err, new(redis.Error)) {
		t.Fatal(err)
	}
	for i, args := range inputs {
		want := fmt.Sprint(replies[i].Val())
		if err := replies[i].Err(); err != nil {
			want = refused
			if strings.Contains(err.Error(), "Infinity") {
				want = notFinite
			}
		}
		if got := ours(args); got != want {
			t.Fatalf("%.60q gives %.60s, but %.60s in Redis", args, got, want)
		}
	}
}

func TestAgainstRedis(t *testing.T) {
	client := startRedis(t)
	var singles, pairs [][]string
	for text := range scores {
		singles = append(singles, []string{text})
	}
	for _, c := range increments {
		pairs = append(pairs, []string{c.value, c.by})
	}
	others := samples(3)
	for i, text := range samples(2) {
		singles, pairs = append(singles, []string{text}), append(pairs, []string{text, others[i]})
	}

	t.Run("integers", func(t *testing.T) {
		compare(t, client, "redis.call('INCRBY', 'k', ARGV[1]) return redis.call('GET', 'k')", singles, func(args []string) string {
			if n, ok := ParseInt([]byte(args[0])); ok {
				return fmt.Sprint(n)
			}
			return refused
		})
	})
	t.Run("scores", func(t *testing.T) {
		compare(t, client, "redis.call('ZADD', 'k', ARGV[1], 'm') return redis.call('ZSCORE', 'k', 'm')", singles, func(args []string) string {
			return reprint(ParseFloat, args[0])
		})
	})
	t.Run("ranges", func(t *testing.T) {
		// The range holds the member only if both sides read the same value.
		var bounds [][]string
		for _, args := range singles {
			f, _ := ParseFloatLax([]byte(args[0]))
			bounds = append(bounds, []string{args[0], fmt.Sprint(f)})
		}
		compare(t, client, "redis.call('ZADD', 'k', ARGV[2], 'm') return redis.call('ZCOUNT', 'k', ARGV[1], ARGV[1])", bounds, func(args []string) string {
			if _, ok := ParseFloatLax([]byte(args[0])); ok {
				return "1"
			}
			return refused
		})
	})
	t.Run("increments", func(t *testing.T) {
		if runtime.GOARCH != "amd64" {
			t.Skip("Redis uses the x87 format only on x86")
		}
		compare(t, client, "redis.call('SET', 'k', ARGV[1]) return redis.call('INCRBYFLOAT', 'k', ARGV[2])", pairs, func(args []string) string {
			return increment(args[0], args[1])
		})
	})
}
