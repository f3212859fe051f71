package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	// An upload is given up when it is slower than these two allow.
	uploadGrace          = time.Minute
	uploadBytesPerSecond = 32 << 10

	// The caller retries for longer, and meanwhile can say what is wrong.
	attemptsPerRequest = 2
)

// These errors quote nothing, since a URL that is wrong may hold a secret.
var (
	errNotS3    = errors.New("a backup's location is a path, or s3://BUCKET/PREFIX?endpoint=URL&region=NAME, where all after the bucket is optional")
	errUserInfo = errors.New("a backup's URL cannot hold credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or use ~/.aws/credentials")
	errEndpoint = errors.New("an S3 endpoint is http://HOST[:PORT] or https://HOST[:PORT]")
)

type s3Bucket struct {
	client         *minio.Client
	bucket, prefix string
}

func openS3(location string) (Bucket, error) {
	where, err := url.Parse(location)
	if err != nil || where.Scheme != "s3" || where.Fragment != "" {
		return nil, errNotS3
	}
	if where.User != nil {
		return nil, errUserInfo
	}
	if err := s3utils.CheckValidBucketName(where.Host); err != nil {
		return nil, fmt.Errorf("%w: %w", errNotS3, err)
	}
	query, err := url.ParseQuery(where.RawQuery)
	address := cmp.Or(query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	region := cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	// A slip in naming the endpoint must not send the data to the default one.
	for name := range query {
		if name != "endpoint" && name != "region" || query.Get(name) == "" {
			return nil, errNotS3
		}
	}
	if err != nil || strings.Contains(where.Path, "://") {
		return nil, errNotS3
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || strings.TrimSuffix(address, "/") != endpoint.Scheme+"://"+endpoint.Host {
		return nil, errEndpoint
	}
	// The library's IAM provider is left out, as it would ask a metadata address unbidden.
	keys := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	client, err := minio.New(endpoint.Host, &minio.Options{Creds: keys, Secure: endpoint.Scheme == "https", Region: region, MaxRetries: attemptsPerRequest})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errEndpoint, err)
	}
	return &s3Bucket{client, where.Host, strings.TrimPrefix(strings.Trim(where.Path, "/")+"/", "/")}, nil
}

func (s *s3Bucket) String() string { return strings.TrimSuffix("s3://"+s.bucket+"/"+s.prefix, "/") }

func (s *s3Bucket) Put(ctx context.Context, name string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, uploadGrace+time.Duration(len(data)/uploadBytesPerSecond)*time.Second)
	defer cancel()
	options := minio.PutObjectOptions{DisableMultipart: true, SendContentMd5: true}
	_, err := s.client.PutObject(ctx, s.bucket, s.prefix+name, bytes.NewReader(data), int64(len(data)), options)
	return err
}

func (s *s3Bucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	body, _, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, s.prefix+name, minio.GetObjectOptions{})
	return body, err
}

func (s *s3Bucket) Folders(ctx context.Context, prefix string) ([]string, error) {
	return s.names(ctx, s.prefix, prefix, true)
}

func (s *s3Bucket) List(ctx context.Context, folder string) ([]string, error) {
	return s.names(ctx, s.prefix+folder+"/", "", false)
}

func (s *s3Bucket) names(ctx context.Context, parent, prefix string, wantFolders bool) (names []string, err error) {
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: parent + prefix}) {
		if object.Err != nil {
			return nil, object.Err
		}
		if name, isFolder := strings.CutSuffix(strings.TrimPrefix(object.Key, parent), "/"); isFolder == wantFolders {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, ctx.Err() // the listing just stops when ctx ends
}

func (s *s3Bucket) Delete(ctx context.Context, name string) error {
	return s.client.RemoveObject(ctx, s.bucket, s.prefix+name, minio.RemoveObjectOptions{})
}
