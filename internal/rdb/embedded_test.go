package rdb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"redoubt/internal/types"
)

func drain(reader *Reader) (err error) {
	for err == nil {
		_, err = reader.Next()
	}
	return err
}

// silence stands for a socket on which nothing more will come.
type silence struct{ t *testing.T }

func (s silence) Read([]byte) (int, error) {
	s.t.Error("the reader waited for bytes past the end")
	return 0, io.EOF
}

func TestAnEmbeddedFileLeavesWhatFollows(t *testing.T) {
	file := encode(t, randomEntries(5, 20))
	for _, after := range []string{"", "*1\r\n$4\r\nPING\r\n"} {
		for _, pace := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader} {
			source := strings.NewReader(string(file) + after)
			reader := NewReader(io.MultiReader(pace(source), silence{t}), &types.DefaultLimits)
			reader.Embedded = true
			err := drain(reader)
			unread, _ := io.ReadAll(source)
			if rest := string(reader.Rest()) + string(unread); !errors.Is(err, io.EOF) || rest != after || reader.Offset() != int64(len(file)) {
				t.Errorf("got %v at offset %d of %d, and then %q", err, reader.Offset(), len(file), rest)
			}
		}
	}
}

func TestAnEmbeddedFileNeedsAChecksum(t *testing.T) {
	reader := NewReader(io.MultiReader(strings.NewReader("REDIS0001\xff"), silence{t}), &types.DefaultLimits)
	reader.Embedded = true
	if err := drain(reader); !errors.Is(err, ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}

func TestCallbacksSeeAllThatIsNotAKey(t *testing.T) {
	var file bytes.Buffer
	writer := Redis70.NewWriter(&file)
	writer.Aux("repl-offset", "17")
	writer.Library([]byte("code"))
	check(t, writer.Close())
	entries := file.String()[headerBytes:file.Len()-1-checksumBytes] + moduleState("") + moduleState("\x02\x00") + "\xfe\x03\xfb\x09\x02"

	var seen strings.Builder
	reader := NewReader(strings.NewReader(unsummed(entries)), &types.DefaultLimits)
	reader.OnAux = func(name, value []byte) { fmt.Fprintf(&seen, "%s=%s ", name, value) }
	reader.OnSizeHint = func(db int, keys, expiring uint64) { fmt.Fprint(&seen, db, keys, expiring) }
	reader.OnLibrary = func(code []byte) error {
		fmt.Fprintf(&seen, "%s ", code)
		return nil
	}
	if err := drain(reader); !errors.Is(err, io.EOF) || !strings.HasSuffix(seen.String(), "repl-offset=17 code 3 9 2") {
		t.Errorf("got %v after %s", err, &seen)
	}

	failure := errors.New("does not compile")
	reader = NewReader(&file, &types.DefaultLimits)
	reader.OnLibrary = func([]byte) error { return failure }
	if err := drain(reader); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func TestAVersionRefusesWhatItsServersCouldNotLoad(t *testing.T) {
	streamWithConsumer, err := firstCollection(unsummed(sampleStream(typeStream3).encoded()))
	check(t, err)
	for _, contents := range []Contents{{}, {Libraries: true}, {Streams: true}} {
		version := Redis.OldestVersion(contents)
		if err := version.NewWriter(io.Discard).Write(&Record{Collection: streamWithConsumer}); (err == nil) != contents.Streams {
			t.Errorf("a stream in version %d gave %v", version, err)
		}
		writer := version.NewWriter(io.Discard)
		writer.Library([]byte("code"))
		if err := writer.Close(); (err == nil) != (contents != Contents{}) {
			t.Errorf("a library in version %d gave %v", version, err)
		}
	}
}
