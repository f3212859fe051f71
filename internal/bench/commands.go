package bench

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// identify learns the server's version. It also makes sure that the port, which
// was free a moment ago, is not someone else's, whose keys we would overwrite.
func (s *server) identify(ctx context.Context) error {
	info := s.client.InfoMap(ctx, "server")
	if err := info.Err(); err != nil {
		return fmt.Errorf("INFO: %w", err)
	}
	pid, err := strconv.Atoi(info.Item("Server", "process_id"))
	if err != nil || !s.includes(pid) {
		return fmt.Errorf("port %s is served by process %d, which the command did not start", s.port, pid)
	}
	s.pid = pid
	// Redis comes last, since the others also state the version that they mimic.
	for _, product := range []string{"Redoubt", "Valkey", "Redis"} {
		if version := info.Item("Server", strings.ToLower(product)+"_version"); version != "" {
			s.version = product + " " + version
			break
		}
	}
	return nil
}

func (s *server) infoField(ctx context.Context, section, field string) (string, error) {
	info := s.client.InfoMap(ctx, section)
	if err := info.Err(); err != nil {
		return "", fmt.Errorf("INFO: %w", err)
	}
	text := info.Item(section, field)
	if text == "" {
		return "", fmt.Errorf("INFO lacks the field %s", field)
	}
	return text, nil
}

func (s *server) fill(ctx context.Context, count int, command func(i int) []any) error {
	return fill(ctx, s.client, count, command)
}

// fill runs command for every number below count. redis-benchmark could only
// draw them at random, which would leave gaps and an unknown total.
func fill(ctx context.Context, client redis.Cmdable, count int, command func(i int) []any) error {
	const batchCommands = 500
	for first := 0; first < count; first += batchCommands {
		batch := client.Pipeline()
		for i := first; i < min(first+batchCommands, count); i++ {
			batch.Do(ctx, command(i)...)
		}
		if _, err := batch.Exec(ctx); err != nil {
			return fmt.Errorf("storing the data: %w", err)
		}
	}
	return nil
}
