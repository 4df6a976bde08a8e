package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/connectors/turn"
)

const (
	// assumedLife is the life of vended keys that come with no expiry.
	assumedLife = time.Hour
	// admitTimeout is how long a query that may need no storage waits for a silent catalog.
	admitTimeout = 3 * time.Second
	// outagePause is how long a catalog that is down is left alone, while that costs nothing.
	outagePause = 10 * time.Second
)

// properties are a catalog's settings. The protocol says that they are strings; some servers send numbers.
type properties map[string]string

func (p *properties) UnmarshalJSON(text []byte) error {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(text, &raw); err != nil {
		return err
	}
	*p = properties{}
	for name, value := range raw {
		var s string
		if json.Unmarshal(value, &s) != nil {
			s = string(value)
		}
		(*p)[name] = s
	}
	return nil
}

func merge(base, over properties) properties {
	merged := properties{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}

var expiryProperties = []string{"s3.session-token-expires-at-ms", "expiration-time", "expires-at-ms"}

// withoutKeys keeps the settings, so that one credential is never mixed with part of another.
func withoutKeys(p properties) properties {
	p = maps.Clone(p)
	for _, name := range append([]string{"s3.access-key-id", "s3.secret-access-key", "s3.session-token"}, expiryProperties...) {
		delete(p, name)
	}
	return p
}

func grantOf(prefix string, p properties) Grant {
	keys := aws.Credentials{
		AccessKeyID: p["s3.access-key-id"], SecretAccessKey: p["s3.secret-access-key"], SessionToken: p["s3.session-token"],
		CanExpire: true, Expires: time.Now().Add(assumedLife),
	}
	for _, name := range expiryProperties {
		if ms, err := strconv.ParseInt(p[name], 10, 64); err == nil {
			keys.Expires = time.UnixMilli(ms)
			break
		}
	}
	if at, err := storage.ParseLocation(prefix); err == nil {
		prefix = at.String()
	}
	return Grant{Prefix: prefix, Access: storage.Access{
		Keys: keys, Region: cmp.Or(p["client.region"], p["s3.region"]), Endpoint: p["s3.endpoint"],
		VirtualHosts: strings.EqualFold(p["s3.path-style-access"], "false"),
	}}
}

// Vended is a storage.Authorizer that uses the credentials a catalog vends for
// one table. It loads the table again when they near their end or are refused,
// because AWS has no call for credentials alone.
type Vended struct {
	catalog Catalog
	name    Name

	turn    turn.Turn
	grants  []Grant
	renewAt time.Time
	// denial is the catalog's last word, if that was no.
	denial error
	// askAt is when Admit may next trouble a catalog that was down.
	askAt time.Time
}

// NewVended returns the authorizer of a table. It makes no call.
func NewVended(c Catalog, name Name) *Vended {
	return &Vended{catalog: c, name: name, turn: turn.New()}
}

// Offer hands over the grants of a load that was made anyway.
func (v *Vended) Offer(grants []Grant) {
	v.turn.Await()
	defer v.turn.End()
	v.keep(grants)
}

func (v *Vended) keep(grants []Grant) {
	expires := time.Now().Add(assumedLife)
	for _, g := range grants {
		if g.Keys.Expires.Before(expires) {
			expires = g.Keys.Expires
		}
	}
	v.grants, v.renewAt, v.denial = grants, cloud.RenewalTime(expires), nil
}

// Failed tells of a load that failed. A denial withdraws the grants.
func (v *Vended) Failed(err error) {
	v.turn.Await()
	defer v.turn.End()
	v.noteFailure(err)
}

func (v *Vended) noteFailure(err error) {
	if v.askAt = time.Now().Add(outagePause); Denies(err) {
		v.grants, v.renewAt, v.denial = nil, time.Time{}, err
	}
}

// renew loads the table for its grants. It needs the turn.
func (v *Vended) renew(ctx context.Context) error {
	table, err := v.catalog.Load(ctx, v.name, LoadOptions{Vend: true})
	if err != nil {
		v.noteFailure(err)
		return err
	}
	v.keep(table.Grants)
	return nil
}

// Admit fails if the catalog no longer lets the table be read. A query calls it
// first, since one that finds its files cached would never ask for credentials.
// A catalog that is down takes nothing away.
func (v *Vended) Admit(ctx context.Context) error {
	if err := v.turn.Take(ctx); err != nil {
		return err
	}
	defer v.turn.End()
	if now := time.Now(); v.denial != nil || now.After(v.renewAt) && now.After(v.askAt) {
		ctx, cancel := context.WithTimeout(ctx, admitTimeout)
		defer cancel()
		_ = v.renew(ctx) // only a denial matters, and renew records that
	}
	return v.denial
}

// Authorize implements storage.Authorizer.
func (v *Vended) Authorize(ctx context.Context, at storage.Location) (storage.Access, error) {
	grant, err := v.current(ctx, at)
	if err := cmp.Or(err, grant.refusal); err != nil {
		return storage.Access{}, err
	}
	access := grant.Access
	if access.Keys.HasKeys() {
		return access, nil
	}
	// Glue vends nothing for a table outside Lake Formation; the caller's own identity reads it.
	signer := v.catalog.Signer()
	if signer == nil {
		return access, errors.New("the catalog vended no credentials for it; give the table an EXTERNAL_VOLUME")
	}
	access.Region = cmp.Or(access.Region, signer.Region)
	access.Keys, err = signer.Retrieve(ctx)
	return access, err
}

func (v *Vended) current(ctx context.Context, at storage.Location) (Grant, error) {
	if err := v.turn.Take(ctx); err != nil {
		return Grant{}, err
	}
	defer v.turn.End()
	if time.Now().Before(v.renewAt) {
		return v.choose(at), nil
	}
	err := v.renew(ctx)
	if err == nil {
		return v.choose(at), nil
	}
	// While the catalog is down, what it gave earlier serves until its very end.
	if old := v.choose(at); time.Now().Before(old.Keys.Expires) {
		v.renewAt = time.Now().Add(min(time.Until(old.Keys.Expires), outagePause))
		return old, nil
	}
	return Grant{}, err
}

// choose returns the grant with the longest prefix of at.
func (v *Vended) choose(at storage.Location) Grant {
	var best Grant
	for _, g := range v.grants {
		if strings.HasPrefix(at.String(), g.Prefix) && len(g.Prefix) >= len(best.Prefix) {
			best = g
		}
	}
	return best
}

// Reject implements storage.Authorizer.
func (v *Vended) Reject(keys aws.Credentials) bool {
	v.turn.Await()
	defer v.turn.End()
	for _, g := range v.grants {
		if g.Keys.AccessKeyID == keys.AccessKeyID && g.Keys.SessionToken == keys.SessionToken {
			v.grants, v.renewAt = nil, time.Time{}
			return true
		}
	}
	if signer := v.catalog.Signer(); signer != nil {
		signer.Reject(keys)
	}
	return true
}
