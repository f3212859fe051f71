package test

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"redoubt/test/harness"
)

func TestGoRedis(t *testing.T) {
	t.Parallel()
	for _, protocol := range []int{2, 3} {
		t.Run(fmt.Sprint("resp", protocol), func(t *testing.T) {
			t.Parallel()
			client := redis.NewClient(&redis.Options{
				Addr: harness.Start(t, "--requirepass", "secret").Addr(), Protocol: protocol,
				Password: "secret", DB: 2, ClientName: "app", ReadTimeout: harness.Patience, MaxRetries: -1,
			})
			defer func() { harness.Check(t, client.Close()) }()
			ctx := t.Context()

			expectResult(t, client.Set(ctx, "k", "v", time.Hour), "OK")
			expectResult(t, client.Get(ctx, "k"), "v")
			expectResult(t, client.MGet(ctx, "k", "absent"), []any{"v", nil})
			expectResult(t, client.IncrByFloat(ctx, "f", 1.5), 1.5)
			expectResult(t, client.HSet(ctx, "h", "a", 1, "b", 2), 2)
			expectResult(t, client.HGetAll(ctx, "h"), map[string]string{"a": "1", "b": "2"})
			expectResult(t, client.SAdd(ctx, "s", "m"), 1)
			expectResult(t, client.SMembers(ctx, "s"), []string{"m"})
			expectResult(t, client.ZAdd(ctx, "z", redis.Z{Score: 0.25, Member: "m"}), 1)
			expectResult(t, client.ZRangeWithScores(ctx, "z", 0, -1), []redis.Z{{Score: 0.25, Member: "m"}})
			expectResult(t, client.ConfigGet(ctx, "databases"), map[string]string{"databases": "16"})
			if err := client.Get(ctx, "absent").Err(); !errors.Is(err, redis.Nil) {
				t.Errorf("GET of a missing key: %v", err)
			}
			if err := client.LPush(ctx, "k", "a").Err(); !redis.HasErrorPrefix(err, "WRONGTYPE") {
				t.Errorf("LPUSH on a string: %v", err)
			}

			_, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
				for i := range 100 {
					pipe.Set(ctx, "piped"+strconv.Itoa(i), i, 0)
				}
				return nil
			})
			harness.Check(t, err)
			found, keys := map[string]bool{}, client.Scan(ctx, 0, "piped*", 7).Iterator()
			for key := range keys.Vals(ctx) {
				found[key] = true
			}
			if keys.Err() != nil || len(found) != 100 {
				t.Errorf("SCAN found %d keys: %v", len(found), keys.Err())
			}

			if info, err := client.ClientInfo(ctx).Result(); err != nil || info.Name != "app" || info.DB != 2 || info.Resp != protocol || info.LibVer != redis.Version() {
				t.Errorf("CLIENT INFO: %+v, %v", info, err)
			}
			if table, err := client.Command(ctx).Result(); err != nil || table["mset"].StepCount != 2 {
				t.Errorf("COMMAND: %+v, %v", table["mset"], err)
			}
		})
	}
}

func expectResult[T any](t *testing.T, command interface{ Result() (T, error) }, want T) {
	t.Helper()
	if got, err := command.Result(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v: want %v", command, want)
	}
}
