package storage

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLocations(t *testing.T) {
	for location, want := range map[string]string{
		"some/dir":    "some/dir",
		"s3://bucket": "s3://bucket",
		"s3://bucket/a/b/?endpoint=http://127.0.0.1:1/&region=here": "s3://bucket/a/b",
	} {
		if bucket, err := Open(location); err != nil || bucket.String() != want {
			t.Errorf("%s gives %v, %v", location, bucket, err)
		}
	}
	for _, location := range []string{
		"gs://hidden", "s3://", "s3://name:hidden@bucket", "s3://name:hidden/x@bucket", "s3://bucket?endpiont=http://hidden", "s3://bucket/a#hidden",
		"s3://bucket?endpoint=hidden:9000", "s3://bucket?endpoint=http://name:hidden@host", "s3://bucket?endpoint=http://host/hidden",
		"s3://bucket?endpoint=", "s3://bucket/a&endpoint=http://hidden",
	} {
		if _, err := Open(location); err == nil || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s gives %v", location, err)
		}
	}
}

func TestADirectoryIsMadeOnDemandAndLeftTidy(t *testing.T) {
	ctx, root := t.Context(), filepath.Join(t.TempDir(), "a", "b")
	bucket := directory(root)
	if folders, err := bucket.Folders(ctx, ""); len(folders) > 0 || err != nil {
		t.Errorf("before it exists: %q, %v", folders, err)
	}
	if err := bucket.Put(ctx, "folder/object", []byte("data")); err != nil {
		t.Fatal(err)
	}
	if names, _ := bucket.List(ctx, "folder"); !slices.Equal(names, []string{"object"}) {
		t.Errorf("the folder has %q", names)
	}
	if data, err := Get(ctx, bucket, "folder/object", 4); string(data) != "data" || err != nil {
		t.Errorf("the object is %q, %v", data, err)
	}
	if _, err := Get(ctx, bucket, "folder/object", 3); err == nil {
		t.Error("an object beyond the limit was read")
	}
	for range 2 {
		if err := bucket.Delete(ctx, "folder/object"); err != nil {
			t.Error(err)
		}
	}
	if left, err := os.ReadDir(root); len(left) > 0 || err != nil {
		t.Errorf("%v is left, %v", left, err)
	}
}
