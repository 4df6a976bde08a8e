package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/firn-sql/firn/connectors/turn"
)

var regionPattern = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)

// Principal says who makes an AWS call: static keys, a role that Firn assumes,
// or, when it is empty, Firn itself.
type Principal struct {
	AccessKeyID, SecretAccessKey, SessionToken string
	RoleARN, ExternalID                        string
}

// Credentials are a principal's keys, fetched on first use and renewed before they expire.
type Credentials struct {
	fetch func(context.Context) (aws.Credentials, error)
	// own says that the keys are Firn's, or were had with Firn's.
	own bool

	turn    turn.Turn
	current aws.Credentials
	renewAt time.Time
}

// Credentials returns the keys of p. A role is assumed through the region's STS.
func (n *Network) Credentials(p Principal, region string) *Credentials {
	base, own := n.identity, p.AccessKeyID == ""
	if !own {
		base = credentials.NewStaticCredentialsProvider(p.AccessKeyID, p.SecretAccessKey, p.SessionToken)
	}
	if p.RoleARN == "" {
		return &Credentials{turn: turn.New(), own: own, fetch: base.Retrieve}
	}
	role := stscreds.NewAssumeRoleProvider(n.sts(base, cmp.Or(region, DefaultRegion)), p.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = "firn", time.Hour
		if p.ExternalID != "" {
			o.ExternalID = &p.ExternalID
		}
	})
	return &Credentials{turn: turn.New(), own: own, fetch: func(ctx context.Context) (aws.Credentials, error) {
		if _, err := base.Retrieve(ctx); err != nil {
			return aws.Credentials{}, fmt.Errorf("cannot assume role %s: %w", p.RoleARN, err)
		}
		keys, err := role.Retrieve(ctx)
		if err != nil {
			return keys, fmt.Errorf("cannot assume role %s: %s", p.RoleARN, Cause(err))
		}
		return keys, nil
	}}
}

func (n *Network) sts(caller aws.CredentialsProvider, region string) *sts.Client {
	return sts.New(sts.Options{
		Region:       region,
		Credentials:  caller,
		HTTPClient:   n.client,
		Retryer:      Retryer(),
		BaseEndpoint: aws.String(n.Route(ServiceURL("sts", region)).String()),
	})
}

// IdentityARN asks STS who Firn is, which is what a role's trust policy must name.
func (n *Network) IdentityARN(ctx context.Context) (string, error) {
	caller, err := n.sts(n.identity, DefaultRegion).GetCallerIdentity(ctx, nil)
	if err != nil {
		return "", err
	}
	return aws.ToString(caller.Arn), nil
}

// Retrieve returns keys that are good for now.
func (c *Credentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	if err := c.turn.Take(ctx); err != nil {
		return aws.Credentials{}, err
	}
	defer c.turn.End()
	if c.current.HasKeys() && (!c.current.CanExpire || time.Now().Before(c.renewAt)) {
		return c.current, nil
	}
	keys, err := c.fetch(ctx)
	if err != nil {
		return aws.Credentials{}, err
	}
	if c.own {
		keys.Source = ownSource
	}
	c.current, c.renewAt = keys, RenewalTime(keys.Expires)
	return keys, nil
}

// Reject forgets temporary keys that a service refused. It reports whether asking again may give others.
func (c *Credentials) Reject(keys aws.Credentials) bool {
	c.turn.Await()
	defer c.turn.End()
	if keys.CanExpire && c.current.SessionToken == keys.SessionToken {
		c.current = aws.Credentials{}
	}
	return keys.CanExpire
}

// RenewalTime says when to replace a credential received now: with a fifth of
// its life to spare, or five minutes if that is less.
func RenewalTime(expires time.Time) time.Time {
	return expires.Add(-min(max(time.Until(expires), 0)/5, 5*time.Minute))
}

var errNoIdentity = errors.New("the server has no AWS identity: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, " +
	"or start it with --aws-instance-credentials or --lake")

// ambientIdentity reads AWS's variables and profiles each time keys are needed.
func ambientIdentity(instance bool, endpoint *url.URL) aws.CredentialsProviderFunc {
	options := []func(*config.LoadOptions) error{config.WithDefaultRegion(DefaultRegion)}
	if endpoint != nil {
		options = append(options, config.WithBaseEndpoint(endpoint.String()))
	}
	if !instance {
		client := awshttp.NewBuildableClient().WithDialerOptions(func(d *net.Dialer) { d.Control = refuseMetadataAddress })
		options = append(options,
			config.WithEC2IMDSClientEnableState(imds.ClientDisabled),
			config.WithHTTPClient(client),
			config.WithEndpointCredentialOptions(func(o *endpointcreds.Options) { o.HTTPClient = client }))
	}
	return func(ctx context.Context) (aws.Credentials, error) {
		loaded, err := config.LoadDefaultConfig(ctx, options...)
		if err != nil {
			return aws.Credentials{}, err
		}
		if !instance && (aws.IsCredentialsProvider(loaded.Credentials, (*ec2rolecreds.Provider)(nil)) ||
			aws.IsCredentialsProvider(loaded.Credentials, (*endpointcreds.Provider)(nil))) {
			return aws.Credentials{}, errNoIdentity
		}
		return loaded.Credentials.Retrieve(ctx)
	}
}
