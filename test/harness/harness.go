// Package harness runs real server processes for black-box tests, and talks
// to them over loopback.
//
// It imports nothing of the product, so a fault in the product's protocol code
// cannot cancel itself out here. Its client is strict where a library would be
// forgiving: a Reply keeps every byte that distinguishes it on the wire. Each
// server has its own port and directory, and dies with the test that made it.
package harness

import (
	"os"
	"testing"
	"time"
)

// Patience bounds every wait. It detects a hang; it is never a claim about speed.
const Patience = 60 * time.Second

// Main runs a package's tests, and removes the binary that they built.
func Main(m *testing.M) {
	m.Run()
	if buildDir != "" {
		_ = os.RemoveAll(buildDir)
	}
}

// Eventually polls until done reports true, or fails the test for want of it.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", Patience, what)
		}
	}
}

// Check fails the test if a step of its setup failed.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
