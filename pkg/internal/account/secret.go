package account

import (
	"encoding/json"
	"log/slog"
	"reflect"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/seal"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// A string field of any Spec that is tagged `secret:"true"` is plain in memory and sealed in storage.
// So is each of an object's definitions that holds a secret. Its masked form is stored on the next line,
// and is what remains if the key is lost.

// Secrets says how an account keeps its secrets.
type Secrets struct {
	Sealer *seal.Sealer
	// Forget erases the secrets that the Sealer cannot open. Without it, one such secret fails Open.
	Forget bool
	// Log is warned of the secrets that stay unsealed.
	Log *slog.Logger

	// unsealed is the definitions that an earlier release stored with a secret, if there was no key at Open. They stay
	// as they are: to make a key unasked would lock a container that does not keep it out of its directory.
	unsealed map[string]bool
}

// secretsIn returns the secret fields under a value that are not empty.
func secretsIn(v reflect.Value) (found []*string) {
	switch v.Kind() {
	case reflect.Pointer:
		return secretsIn(v.Elem())
	case reflect.Slice:
		for i := 0; v.Type().Elem().Kind() >= reflect.Array && i < v.Len(); i++ {
			found = append(found, secretsIn(v.Index(i))...)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("secret") == "" {
				found = append(found, secretsIn(value)...)
			} else if value.String() != "" {
				found = append(found, value.Addr().Interface().(*string))
			}
		}
	}
	return found
}

func (o *Object) secrets() []*string {
	if !o.Kind.hasSecrets {
		return nil
	}
	return secretsIn(reflect.ValueOf(o.Spec))
}

// declaresSecret reports whether a type has a secret field at any depth.
func declaresSecret(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return declaresSecret(t.Elem(), seen)
	case reflect.Map, reflect.Array:
		if declaresSecret(t.Elem(), map[reflect.Type]bool{t: true}) {
			panic("account: a secret in a map or an array would not be sealed: " + t.String())
		}
	case reflect.Struct:
		declares := false
		for field := range t.Fields() {
			declares = field.Tag.Get("secret") != "" || declaresSecret(field.Type, seen) || declares
		}
		return declares
	}
	return false
}

func (o *Object) secretOwner() string { return strconv.FormatInt(int64(o.ID), 10) }

func (o *Object) deepCopy() (*Object, error) {
	body, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	copied := &Object{Kind: o.Kind, Spec: o.Kind.NewSpec()}
	return copied, json.Unmarshal(body, copied)
}

// encode returns the record that stores an object.
func (s Secrets) encode(object *Object) ([]byte, error) {
	masked := object.maskedDefinitions()
	if masked == nil && len(object.secrets()) == 0 {
		return json.Marshal(object)
	}
	// The object is immutable, so its secrets are replaced in a copy.
	sealed, err := object.deepCopy()
	if err != nil {
		return nil, err
	}
	suffixes := map[*string]string{}
	for _, secret := range sealed.secrets() {
		suffixes[secret] = ""
	}
	for i, text := range sealed.definitions() {
		if masked != nil && *text != masked[i] && !s.unsealed[*text] {
			suffixes[text] = "\n" + masked[i]
		}
	}
	for secret, suffix := range suffixes {
		if *secret, err = s.Sealer.Seal(*secret, sealed.secretOwner()); err != nil {
			return nil, sqlerr.NotPermitted.New("The server cannot seal the secret: %v. Start it with --secret-key-file or FIRN_SECRET_KEY.", err)
		}
		*secret += suffix
	}
	return json.Marshal(sealed)
}

// unseal opens the secrets of an object that was just read. It erases those that it cannot open, and returns why.
// exposed says that an earlier release stored a definition's secret unsealed, and that it can be sealed now.
func (s Secrets) unseal(object *Object) (exposed bool, failure error) {
	secrets := object.secrets()
	for _, text := range object.definitions() {
		if seal.IsSealed(*text) {
			secrets = append(secrets, text)
		}
	}
	for _, secret := range secrets {
		sealed, masked, _ := strings.Cut(*secret, "\n")
		var err error
		if *secret, err = s.Sealer.Open(sealed, object.secretOwner()); err != nil {
			*secret, failure = masked, err
		}
	}
	if len(secrets) > 0 || object.maskedDefinitions() == nil {
		return false, failure
	}
	if s.Sealer.HasKey() {
		return true, nil
	}
	for _, text := range object.definitions() {
		s.unsealed[*text] = true
	}
	s.Log.Warn("a secret in a definition stays unsealed until the server starts with a secret key", "kind", object.Kind.Name, "name", object.Name)
	return false, nil
}
