package annotation

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"regexp"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// leftOut matches what a record has in place of a string: the placeholder, with or without a digest.
var leftOut = regexp.MustCompile(`^"` + secret.Placeholder + `([0-9a-f]{16})?"$`)

func standInFor(text jsondoc.Node) string {
	sum := sha256.Sum256([]byte(text.Text()))
	return secret.Placeholder + hex.EncodeToString(sum[:8])
}

// IsLeftOut reports whether a value of a record stands for a string that the record does not hold.
func IsLeftOut(recorded jsondoc.Node) bool { return leftOut.Match(recorded.Raw()) }

// Matches reports whether a part of a record is known to be the record of value. A bare
// placeholder could stand for anything, and so matches nothing: a real change would never ship.
func Matches(recorded, value jsondoc.Node) bool {
	switch {
	case recorded.Kind() != value.Kind():
		return false
	case IsLeftOut(recorded):
		return recorded.Text() == standInFor(value)
	case !recorded.IsContainer():
		return recorded.Equal(value)
	}
	a, b := recorded.First(), value.First()
	for a.Exists() && bytes.Equal(a.Key(), b.Key()) && Matches(a, b) {
		a, b = a.Next(), b.Next()
	}
	return !a.Exists() && !b.Exists()
}
