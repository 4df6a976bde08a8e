package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/connectors/turn"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// SigV4 signs each request as an AWS principal.
type SigV4 struct {
	cloud.Principal
	Region, Service string
}

// OAuth trades client credentials for tokens.
type OAuth struct {
	ClientID, ClientSecret string
	Scopes                 []string
	// TokenURI defaults to the catalog's own token endpoint.
	TokenURI string
}

// proof is what one request carried to show who sent it.
type proof struct {
	secrets []string
	// reject forgets a refused credential, and reports whether a new one may be had.
	reject func() bool
}

// authenticator adds a proof to a request for the catalog at base.
type authenticator func(request *http.Request, base *url.URL, body []byte) (proof, error)

func bearer(token string) authenticator {
	return func(request *http.Request, _ *url.URL, _ []byte) (proof, error) {
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		return proof{secrets: []string{token}, reject: func() bool { return false }}, nil
	}
}

func signer(network *cloud.Network, credentials *cloud.Credentials, region, service string) authenticator {
	return func(request *http.Request, _ *url.URL, body []byte) (proof, error) {
		keys, err := credentials.Retrieve(request.Context())
		if err == nil {
			err = network.CheckSigning(keys, request.URL)
		}
		if err != nil {
			return proof{}, err
		}
		sum := sha256.Sum256(body)
		hash := hex.EncodeToString(sum[:])
		request.Header.Set("X-Amz-Content-Sha256", hash)
		err = v4.NewSigner().SignHTTP(request.Context(), keys, request, hash, service, region, time.Now())
		return proof{secrets: []string{keys.SecretAccessKey, keys.SessionToken}, reject: func() bool { return credentials.Reject(keys) }}, err
	}
}

// noToken is a token endpoint's refusal. It does not unwrap, so that it is never taken for the catalog's answer to a call.
type noToken struct{ refusal *refused }

func (n noToken) Error() string { return n.refusal.Error() }

// anyRefusal returns the catalog's or its token endpoint's refusal behind err. That of any other error is empty.
func anyRefusal(err error) *refused {
	if n, ok := errors.AsType[noToken](err); ok {
		return n.refusal
	} else if r, ok := errors.AsType[*refused](err); ok {
		return r
	}
	return &refused{}
}

// tokens keeps one OAuth token, and replaces it before it expires.
type tokens struct {
	OAuth
	network     *cloud.Network
	integration string

	turn    turn.Turn
	token   string
	renewAt time.Time // zero if the token has no known end
}

func (t *tokens) authenticate(request *http.Request, base *url.URL, _ []byte) (proof, error) {
	if err := t.turn.Take(request.Context()); err != nil {
		return proof{}, err
	}
	defer t.turn.End()
	if t.token == "" || !t.renewAt.IsZero() && time.Now().After(t.renewAt) {
		if err := t.fetch(request.Context(), base); err != nil {
			return proof{}, err
		}
	}
	token := t.token
	request.Header.Set("Authorization", "Bearer "+token)
	return proof{secrets: []string{token, t.ClientSecret}, reject: func() bool {
		t.turn.Await()
		defer t.turn.End()
		if t.token == token {
			t.token = ""
		}
		return true
	}}, nil
}

func (t *tokens) fetch(ctx context.Context, base *url.URL) error {
	address := base.JoinPath("v1", "oauth", "tokens")
	if t.TokenURI != "" {
		var err error
		if address, err = cloud.ParseURL(t.TokenURI); err != nil {
			return err
		}
	}
	flow := clientcredentials.Config{
		ClientID: t.ClientID, ClientSecret: t.ClientSecret, Scopes: t.Scopes,
		TokenURL: t.network.Route(address).String(), AuthStyle: oauth2.AuthStyleInParams,
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, t.network.Client())
	token, err := flow.Token(ctx)
	var refusal *oauth2.RetrieveError
	if errors.As(err, &refusal) && refusal.Response.StatusCode == http.StatusUnauthorized {
		// Some identity providers take a client's secret only in the header.
		flow.AuthStyle = oauth2.AuthStyleInHeader
		if second, secondErr := flow.Token(ctx); secondErr == nil {
			token, err = second, nil
		}
	}
	if err != nil {
		cause := &refused{cause: cloud.Cause(err)}
		if refusal != nil {
			cause = refusalOf(refusal.Response, refusal.Body)
			cause.kind, cause.cause = cmp.Or(refusal.ErrorCode, cause.kind), cmp.Or(refusal.ErrorDescription, cause.cause)
		}
		cause.cause = cloud.Redact(cause.cause, t.ClientSecret, url.QueryEscape(t.ClientSecret))
		return sqlerr.OAuthFailed.New("Failed to perform OAuth client credential flow for catalog integration %s: %s.", t.integration, cause).Because(noToken{cause})
	}
	t.token, t.renewAt = token.AccessToken, time.Time{}
	if !token.Expiry.IsZero() {
		t.renewAt = cloud.RenewalTime(token.Expiry)
	}
	return nil
}
