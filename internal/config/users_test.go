package config

import (
	"reflect"
	"strings"
	"syscall"
	"testing"
)

func TestACLFilesAsPeopleSaveThem(t *testing.T) {
	inTempDir(t)
	want := []User{{"ann", []string{"on", `>it's"so`}, "users.acl:2"}, {"bob", []string{}, "users.acl:3"}}
	for _, text := range []string{
		"\nuser ann on >it's\"so\nuser bob\n",
		byteOrderMark + "# staff\r\nuser ann on >it's\"so\r\nuser bob",
		"  \r\tuser  ann\ton   >it's\"so \r" + byteOrderMark + "USER bob\r\r",
	} {
		writeFile(t, "users.acl", text)
		if got, err := ReadACLFile("users.acl"); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %q, error %v", text, got, err)
		}
	}
}

func TestBadACLFiles(t *testing.T) {
	inTempDir(t, "utf16", "u\x00s\x00", "stray", "user ann\nhunter2\n", "huge", strings.Repeat("#", maxACLFileBytes+1))
	succeed(t, syscall.Mkfifo("pipe", 0o600))
	for path, want := range map[string]string{
		"utf16": "utf16:1: this is not UTF-8", "stray": "stray:2 should start with user", "huge": "larger than 16 MB",
		"pipe": "not a regular file", "absent": "no such file",
	} {
		_, err := ReadACLFile(path)
		expectError(t, err, want)
	}
	expectError(t, WriteACLFile("stray", []User{{Name: strings.Repeat("x", maxACLFileBytes)}}), "would not load")
	expectFile(t, "stray", "user ann\nhunter2\n")
}

func TestUsersHaveOneHome(t *testing.T) {
	_, err := Load([]string{"--user", "ann", "--aclfile", "users.acl"})
	expectError(t, err, "both here and in an aclfile")
}
