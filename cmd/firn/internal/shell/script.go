package shell

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadScript returns the SQL in a file.
func ReadScript(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // it was only read
	return DecodeScript(path, file)
}

// DecodeScript reads UTF-8, or UTF-16 after a byte-order mark. CR LF becomes LF, so
// that a string of several lines is the same wherever its script was saved.
func DecodeScript(name string, r io.Reader) (string, error) {
	data, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", err
	}
	script := strings.ReplaceAll(string(data), "\r\n", "\n")
	for i, line := range strings.Split(script, "\n") {
		if !utf8.ValidString(line) || strings.HasPrefix(line, "\x00") {
			return "", fmt.Errorf("%s:%d: the text is not UTF-8; save the script as UTF-8, or as UTF-16 with a byte-order mark", name, i+1)
		}
	}
	return script, nil
}
