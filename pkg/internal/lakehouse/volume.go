package lakehouse

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// liveVolume reaches one storage location.
type liveVolume struct {
	location account.StorageLocation
	root     storage.Location
	backend  storage.Backend
	// keys is nil for a local folder.
	keys *cloud.Credentials
}

// CheckLocation refuses a storage location that the server may not use.
func (h *House) CheckLocation(location account.StorageLocation) error {
	_, err := h.reach(location)
	return err
}

func (h *House) reach(location account.StorageLocation) (*liveVolume, error) {
	root, err := storage.ParseLocation(location.URL)
	if err != nil {
		return nil, err
	}
	v := &liveVolume{location: location, root: root}
	if root.IsLocal() {
		i := slices.IndexFunc(h.folders, func(f storage.Folder) bool { return storage.Location{Key: f.Path}.Contains(root) })
		if i < 0 {
			return nil, sqlerr.StorageAccess.New("Location '%s' is not in a folder that the server allows with --allow-folder.", location.URL)
		}
		v.backend = h.folders[i]
		return v, nil
	}
	access, err := h.s3Access(location.Provider, location.Endpoint, cloud.Principal{
		AccessKeyID: location.KeyID, SecretAccessKey: location.SecretKey, RoleARN: location.Role, ExternalID: location.ExternalID,
	})
	if err != nil {
		return nil, err
	}
	v.keys = access.Credentials
	v.backend = storage.Encrypted(h.s3.As(access), location.Encryption, location.KMSKey)
	return v, nil
}

// regionOfProvider is where to ask first. S3 then names the bucket's own region.
var regionOfProvider = map[string]string{"S3": cloud.DefaultRegion, "S3GOV": "us-gov-west-1", "S3CHINA": "cn-north-1"}

// endpointURL reads a STORAGE_ENDPOINT. A bare host means HTTPS, except on this machine.
func endpointURL(endpoint string) (*url.URL, error) {
	if strings.Contains(endpoint, "://") {
		return cloud.ParseURL(endpoint)
	}
	u, err := cloud.ParseURL("https://" + endpoint)
	if err != nil {
		return nil, err
	}
	if ip, err := netip.ParseAddr(u.Hostname()); u.Hostname() == "localhost" || err == nil && ip.IsLoopback() {
		u.Scheme = "http"
	}
	return u, nil
}

func (h *House) volume(object *account.Object) (*liveVolume, error) {
	location := object.Spec.(*account.ExternalVolume).InUse()
	h.mu.Lock()
	defer h.mu.Unlock()
	if live := h.volumes[object.ID]; live != nil && live.location == location {
		return live, nil
	}
	live, err := h.reach(location)
	if err == nil {
		h.volumes[object.ID] = live
	}
	return live, err
}

// The outcomes of a probe that did not fail.
const (
	Passed  = "PASSED"
	Skipped = "SKIPPED"
)

// VolumeCheck is the outcome of each probe of a volume: Passed, Skipped, or what went wrong.
type VolumeCheck struct {
	Selection, Role, Write, Read, List, Delete string
}

// OK reports whether no probe failed.
func (c VolumeCheck) OK() bool {
	return !slices.ContainsFunc([]string{c.Selection, c.Role, c.Write, c.Read, c.List, c.Delete},
		func(outcome string) bool { return outcome != Passed && outcome != Skipped })
}

// VerifyVolume assumes a volume's role and, if it allows writes, writes, reads, lists and deletes a small file.
func (h *House) VerifyVolume(ctx context.Context, object *account.Object) VolumeCheck {
	c := VolumeCheck{Skipped, Skipped, Skipped, Skipped, Skipped, Skipped}
	passes := func(outcome *string, err error) bool {
		if *outcome = Passed; err != nil {
			*outcome = "FAILED: " + err.Error()
		}
		return err == nil
	}
	v, err := h.volume(object)
	if !passes(&c.Selection, err) {
		return c
	}
	if v.location.Role != "" {
		if _, err := v.keys.Retrieve(ctx); !passes(&c.Role, err) {
			return c
		}
	}
	probe, content := v.root.Join("verify_"+rand.Text()), []byte("firn")
	if !object.Spec.(*account.ExternalVolume).AllowWrites || !passes(&c.Write, v.backend.Write(ctx, probe, content)) {
		return c
	}
	data, err := v.backend.Read(ctx, probe, 0, storage.Whole)
	if err == nil && !bytes.Equal(data, content) {
		err = errors.New("the file came back changed")
	}
	passes(&c.Read, err)
	keys, err := v.backend.List(ctx, v.root)
	if err == nil && !slices.Contains(keys, probe.Key) {
		err = errors.New("the file was not listed")
	}
	passes(&c.List, err)
	passes(&c.Delete, v.backend.Delete(context.WithoutCancel(ctx), probe))
	return c
}

// Browse reaches the S3 of a provider, or at an endpoint, on behalf of an external stage.
func (h *House) Browse(provider, endpoint string, as cloud.Principal) (storage.Browser, error) {
	access, err := h.s3Access(provider, endpoint, as)
	if err != nil {
		return nil, err
	}
	return h.s3.Browse(access), nil
}

func (h *House) s3Access(provider, endpoint string, as cloud.Principal) (storage.Fixed, error) {
	access := storage.Fixed{Region: regionOfProvider[provider]}
	if endpoint != "" {
		u, err := endpointURL(endpoint)
		if err != nil {
			return access, sqlerr.StorageAccess.New("The storage endpoint is invalid: %v.", err)
		}
		access.Endpoint, access.Region = u.String(), cloud.RegionOf(u)
	}
	access.Credentials = h.network.Credentials(as, access.Region)
	return access, nil
}
