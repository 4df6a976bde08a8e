package storage

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// Write stores a whole file.
func (s *Store) Write(ctx context.Context, location string, data []byte) error {
	at, err := s.Locate(location)
	if err != nil {
		return err
	}
	return Failed(ctx, "write file", location, s.Backend.Write(ctx, at, data))
}

// Delete removes a file, which need not exist.
func (s *Store) Delete(ctx context.Context, location string) error {
	at, err := s.Locate(location)
	if err != nil {
		return err
	}
	if err := s.Backend.Delete(ctx, at); !errors.Is(err, errMissing) {
		return Failed(ctx, "delete file", location, err)
	}
	return nil
}

// Failed words for users a Backend's error, which may be nil, from an action such as "read file".
func Failed(ctx context.Context, action, location string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return sqlerr.StorageAccess.New("Cannot %s '%s': %s.", action, location, strings.TrimSuffix(err.Error(), "."))
}

// Encrypted returns a Backend whose writes ask S3 for an ENCRYPTION type, with a KMS key that may be empty.
func Encrypted(backend Backend, encryption, key string) Backend {
	algorithm := map[string]s3types.ServerSideEncryption{
		"AWS_SSE_S3": s3types.ServerSideEncryptionAes256, "AWS_SSE_KMS": s3types.ServerSideEncryptionAwsKms,
	}[encryption]
	if plain, ok := backend.(s3Backend); ok && algorithm != "" {
		return encrypted{plain, algorithm, key}
	}
	return backend
}

type encrypted struct {
	s3Backend
	algorithm s3types.ServerSideEncryption
	key       string
}

func (b encrypted) Write(ctx context.Context, at Location, data []byte) error {
	return b.call(ctx, at, func(ctx context.Context, client *s3.Client) error {
		input := &s3.PutObjectInput{Bucket: &at.Bucket, Key: &at.Key, Body: bytes.NewReader(data), ServerSideEncryption: b.algorithm}
		if b.key != "" {
			input.SSEKMSKeyId = &b.key
		}
		_, err := client.PutObject(ctx, input)
		return err
	})
}
