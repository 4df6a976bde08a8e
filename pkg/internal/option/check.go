package option

import (
	"errors"
	"regexp"
	"strings"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// Missing is the error of a statement that lacks some options.
func Missing(names ...string) error {
	return sqlerr.MissingOption.New("Missing option(s): %s", strings.Join(names, ", "))
}

// Extension refuses, if strict is set, something that Firn accepts and Snowflake does not.
func Extension(strict bool, what string, args ...any) error {
	if !strict {
		return nil
	}
	return sqlerr.InvalidOptionValue.New("Snowflake does not accept "+what+". Firn does, but only without --strict.", args...)
}

// Matching returns a Spec.Check for text that must match a pattern, which expected puts in words.
func Matching(pattern, expected string) func(string) error {
	re := regexp.MustCompile(pattern)
	return func(text string) error {
		if !re.MatchString(text) {
			return errors.New("expected " + expected)
		}
		return nil
	}
}
