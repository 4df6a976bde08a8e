package firn

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/intent"
	"github.com/firn-sql/firn/pkg/internal/lake"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
)

func (s *Server) scratchDir() string { return filepath.Join(s.dir, "scratch") }

func (s *Server) cacheDir() string { return filepath.Join(s.dir, "cache") }

func (s *Server) openLakehouse(catalog *account.Account, intents *intent.Journal) (*lakehouse.House, error) {
	o := s.options
	outside := cloud.Options{
		AWSEndpoint: cmp.Or(o.AWSEndpoint, os.Getenv("AWS_ENDPOINT_URL")), LakeURL: s.LakeURL(), InstanceCredentials: o.AWSInstanceCredentials,
		StallTimeout: o.StallTimeout,
	}
	if o.Lake {
		outside.Identity = credentials.NewStaticCredentialsProvider(lake.Account, cmp.Or(o.LakeSecret, lake.DefaultSecret), "")
	}
	house, err := lakehouse.Open(lakehouse.Config{
		Account: catalog, Intents: intents, Cloud: outside, Folders: o.AllowedFolders, Log: o.Log,
		TablesDir: filepath.Join(s.dir, "tables"), ScratchDir: s.scratchDir(),
		CacheDir: s.cacheDir(), CacheSize: cmp.Or(o.CacheSize, defaultCacheSize), Durable: o.DataDir != "",
	})
	if err != nil {
		return nil, err
	}
	s.monitor.Gauge("firn_cache_bytes", "Bytes in the disk cache of Iceberg files.", house.CacheBytes)
	s.monitor.Counter("firn_refresh_failures_total", "Automatic refreshes and syncs that failed.", house.RefreshFailures)
	s.onClose(func() error {
		house.Close()
		return nil
	})
	return house, nil
}
