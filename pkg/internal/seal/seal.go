// Package seal encrypts the secrets that Firn stores, under a key that is kept
// apart from them. It is internal to Firn.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// MinKeyLength is the fewest characters that a key may have.
const MinKeyLength = 32

// prefix names the scheme: AES-256-GCM under a key derived by HKDF-SHA256, with a random nonce.
const prefix = "sealed:1:"

// Source gives a key's text. It may make a new key only if create is set.
type Source struct {
	// Name says in errors where the key comes from.
	Name string
	Read func(create bool) (string, error)
}

// Given is a key that the operator supplies.
func Given(key string) Source {
	return Source{Name: "the given secret key", Read: func(bool) (string, error) { return key, nil }}
}

// Ephemeral is a key that ends with the process, for data that does too.
func Ephemeral() Source { return Given(newKey()) }

func newKey() string { return rand.Text() + rand.Text() }

// Sealer seals and opens secrets. It reads its key only once it needs it, and is safe for concurrent use.
type Sealer struct {
	source Source

	mu   sync.Mutex
	aead cipher.AEAD
}

// New returns the Sealer of a key.
func New(source Source) *Sealer { return &Sealer{source: source} }

func (s *Sealer) cipher(create bool) (cipher.AEAD, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.aead != nil {
		return s.aead, nil
	}
	text, err := s.source.Read(create)
	if err != nil {
		return nil, err
	}
	if len(text) < MinKeyLength {
		return nil, fmt.Errorf("%s is shorter than %d characters", s.source.Name, MinKeyLength)
	}
	key, err := hkdf.Key(sha256.New, []byte(text), nil, "firn secrets", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	s.aead, err = cipher.NewGCMWithRandomNonce(block)
	return s.aead, err
}

// HasKey reports whether Seal would work without making a key.
func (s *Sealer) HasKey() bool {
	_, err := s.cipher(false)
	return err == nil
}

// Seal encrypts a secret. It will open only for the same owner, so it cannot be moved to another.
func (s *Sealer) Seal(secret, owner string) (string, error) {
	aead, err := s.cipher(true)
	if err != nil {
		return "", err
	}
	return prefix + base64.RawURLEncoding.EncodeToString(aead.Seal(nil, nil, []byte(secret), []byte(owner))), nil
}

// IsSealed reports whether text begins with what Seal gave, which has no white space.
func IsSealed(text string) bool { return strings.HasPrefix(text, prefix) }

// Open decrypts what Seal gave.
func (s *Sealer) Open(sealed, owner string) (string, error) {
	encoded, ok := strings.CutPrefix(sealed, prefix)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil {
		return "", errors.New("it is not a sealed secret")
	}
	aead, err := s.cipher(false)
	if err != nil {
		return "", err
	}
	secret, err := aead.Open(nil, nil, data, []byte(owner))
	if err != nil {
		return "", fmt.Errorf("it was not sealed with %s", s.source.Name)
	}
	return string(secret), nil
}
