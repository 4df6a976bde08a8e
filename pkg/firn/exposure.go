package firn

import (
	"errors"
	"fmt"
	"net"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/lake"
	"github.com/firn-sql/firn/pkg/internal/seal"
)

// needsSecret reports whether a listener may serve only those who know a secret. It judges
// the address that was bound, and not a name, which may resolve to anything.
func (o Options) needsSecret(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return !o.NoAuth && (!ok || !tcp.IP.IsLoopback())
}

func (o Options) checkGatewayExposure(address net.Addr, users int) error {
	if users > 0 || !o.needsSecret(address) {
		return nil
	}
	return fmt.Errorf("the gateway would let anyone in on %s, as no user is defined: "+
		"CREATE USER in an --init script, or pass --no-auth if the network is private", address)
}

func (o Options) hasLakeSecret() bool {
	return o.LakeSecret != "" && o.LakeSecret != lake.DefaultSecret
}

func (o Options) checkLakeExposure(address net.Addr) error {
	if o.hasLakeSecret() || !o.needsSecret(address) {
		return nil
	}
	return fmt.Errorf("it would let anyone in on %s, as its secret is the default: "+
		"set --lake-secret, or pass --no-auth if the network is private", address)
}

func (o Options) validateSecurity() error {
	switch {
	case (o.TLSCertFile == "") != (o.TLSKeyFile == ""):
		return errors.New("TLS needs both a certificate file and a key file")
	case o.SecretKey != "" && o.SecretKeyFile != "":
		return errors.New("give the secret key or its file, not both")
	case o.SecretKey != "" && len(o.SecretKey) < seal.MinKeyLength:
		return fmt.Errorf("the secret key must have at least %d characters", seal.MinKeyLength)
	}
	return nil
}

func (o Options) secrets() account.Secrets {
	source := seal.File(o.SecretKeyFile, o.DataDir)
	if o.DataDir == "" {
		source = seal.Ephemeral()
	} else if o.SecretKey != "" {
		source = seal.Given(o.SecretKey)
	}
	return account.Secrets{Sealer: seal.New(source), Forget: o.ForgetSecrets, Log: o.Log}
}
