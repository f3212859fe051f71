package aof

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"redoubt/internal/vfs"
	"redoubt/internal/vfs/memfs"
)

const (
	usualManifest = "file a.aof.2.base.rdb seq 2 type b\nfile a.aof.1.base.rdb seq 1 type h\n" +
		"file a.aof.3.incr.aof seq 3 type i startoffset 5 endoffset 90\nfile a.aof.4.incr.aof seq 4 type i\n"
	upgradeManifest = "file a.aof seq 1 type b\n"
	manifestPath    = "/d/a.aof.manifest"
)

func TestAManifestAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	want := []string{"a.aof.2.base.rdb", "a.aof.3.incr.aof", "a.aof.4.incr.aof"}
	base, rest, _ := strings.Cut(usualManifest, "\n")
	for _, text := range []string{
		usualManifest, strings.ReplaceAll(usualManifest, "\n", " \r\n"), byteOrderMark + usualManifest, strings.TrimSpace(usualManifest),
		"# mended by hand\n\n" + usualManifest, rest + base, "TYPE b\tseq 2  file \"a.aof.2\\x2ebase.rdb\"\n" + rest,
	} {
		if m, err := parseManifest([]byte(text)); err != nil || !slices.Equal(m.names(), want) {
			t.Errorf("%q gives %q and %v", text, m.names(), err)
		}
	}
}

func TestABadManifestIsRefusedByLine(t *testing.T) {
	for line, cause := range map[string]string{
		"file b seq 9 type":                  "not pairs",
		`file "b seq 9 type i`:               "not pairs",
		"seq 9 type i":                       "not a plain name",
		"file ../b seq 9 type i":             "not a plain name",
		"file .. seq 9 type i":               "not a plain name",
		"file b type i":                      "not a positive number",
		"file b seq 9x type i":               "not a positive number",
		"file b seq 9 type x":                `the type "x"`,
		"file b seq 9 type b":                "second base",
		"file b seq 4 type i":                "out of order",
		"file a.aof.4.incr.aof seq 9 type i": "twice",
	} {
		_, err := parseManifest([]byte(usualManifest + line))
		expectError(t, err, "line 5: ")
		expectError(t, err, cause)
	}
	_, err := parseManifest([]byte("# nothing\n"))
	expectError(t, err, "names no base")
}

func TestEveryLayoutIsFound(t *testing.T) {
	type files = map[string]string
	const withIncrement = upgradeManifest + "file i seq 1 type i\n"
	for name, test := range map[string]struct {
		files        files
		parts, cause string
	}{
		"nothing":                  {},
		"one file":                 {files: files{"/a.aof": "x"}, parts: "/a.aof"},
		"upgrade, no manifest yet": {files: files{"/a.aof": "x", "/d/temp-a.aof.manifest": "fi"}, parts: "/a.aof"},
		"upgrade, file not moved":  {files: files{"/a.aof": "x", manifestPath: upgradeManifest}, parts: "/a.aof"},
		"upgrade, done":            {files: files{"/d/a.aof": "x", "/d/i": "", manifestPath: withIncrement}, parts: "/d/a.aof /d/i"},
		"first rewrite unfinished": {files: files{"/d/temp-a.aof.incr": "x", "/d/.DS_Store": "x"}},
		"both forms":               {files: files{"/a.aof": "x", "/d/a.aof": "x", manifestPath: upgradeManifest}, cause: "both /a.aof and /d"},
		"part missing":             {files: files{"/d/a.aof": "x", manifestPath: withIncrement}, cause: "/d/i"},
		"manifest missing":         {files: files{"/d/a.aof.1.incr.aof": "x"}, cause: "no a.aof.manifest"},
		"another name":             {files: files{"/d/b.manifest": "x"}, cause: "appendfilename"},
		"bad manifest":             {files: files{manifestPath: "x"}, cause: manifestPath + ": line 1"},
	} {
		t.Run(name, func(t *testing.T) {
			disk := memfs.New()
			for path, text := range test.files {
				_ = disk.Mkdir(filepath.Dir(path)) // it may be there
				if err := vfs.WriteFile(t.Context(), disk, path, vfs.Copy(strings.NewReader(text))); err != nil {
					t.Fatal(err)
				}
			}
			log, err := Find(disk, Location{Dir: "/", FolderName: "d", FileName: "a.aof"})
			if test.cause != "" {
				expectError(t, err, test.cause)
			} else if err != nil || strings.Join(log.Parts, " ") != test.parts || log.SizeBytes != int64(min(len(test.parts), 1)) {
				t.Errorf("got %+v and %v", log, err)
			}
		})
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(usualManifest))
	f.Add([]byte("#\r\nfile \"a \\\"b\\\"\" seq 1 type i"))
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := parseManifest(text)
		if names := slices.Sorted(slices.Values(m.names())); (err == nil) != (len(names) > 0) || len(slices.Compact(names)) != len(m.names()) {
			t.Fatalf("got %q and %v", m.names(), err)
		}
		for _, name := range m.names() {
			if filepath.Dir(filepath.Join("/d", name)) != "/d" {
				t.Fatalf("%q is not in the folder", name)
			}
		}
	})
}
