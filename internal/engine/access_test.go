package engine

import (
	"bytes"
	"testing"

	"redoubt/internal/command"
)

func TestRedact(t *testing.T) {
	for _, test := range []struct{ command, request, want string }{
		{"get", "GET auth", "GET auth"},
		{"auth", "AUTH a b c", "AUTH ? ? ?"},
		{"hello", "HELLO 3 auth a b SETNAME c", "HELLO 3 auth ? ? SETNAME c"},
		{"hello", "HELLO AUTH a", "HELLO AUTH ?"},
		{"migrate", "MIGRATE h 1 k 0 9 auth a COPY AUTH2 b c KEYS d", "MIGRATE h 1 k 0 9 auth ? COPY AUTH2 ? ? KEYS d"},
		{"migrate", "MIGRATE h 1 k 0 AUTH a", "MIGRATE h 1 k 0 AUTH ?"},
		{"acl|setuser", "ACL SETUSER a >b", "ACL SETUSER ? ?"},
		{"acl|getuser", "ACL GETUSER a", "ACL GETUSER ?"},
		{"acl|deluser", "ACL DELUSER a b", "ACL DELUSER ? ?"},
		{"config|set", "CONFIG SET hz 1 RequirePass a masterauth b masteruser c", "CONFIG SET hz 1 RequirePass ? masterauth ? masteruser ?"},
		{"config|set", "CONFIG SET hz tls-key-file-pass a", "CONFIG SET hz tls-key-file-pass ?"},
	} {
		args := bytes.Fields([]byte(test.request))
		shown := bytes.Join(redact(&command.Spec{FullName: test.command}, args), []byte(" "))
		if got := bytes.ReplaceAll(shown, []byte("(redacted)"), []byte("?")); string(got) != test.want {
			t.Errorf("%s is shown as %s", test.request, shown)
		}
		if after := bytes.Join(args, []byte(" ")); string(after) != test.request {
			t.Errorf("%s itself became %s", test.request, after)
		}
	}
}
