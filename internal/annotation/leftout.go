package annotation

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"regexp"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// leftOut matches what last-applied has in place of a string: the placeholder, with or without a digest.
var leftOut = regexp.MustCompile(`^"` + secret.Placeholder + `([0-9a-f]{16})?"$`)

func standInFor(text jsondoc.Node) string {
	sum := sha256.Sum256([]byte(text.Text()))
	return secret.Placeholder + hex.EncodeToString(sum[:8])
}

// IsLeftOut reports whether a value of last-applied stands for a string that was left out.
func IsLeftOut(applied jsondoc.Node) bool { return leftOut.Match(applied.Raw()) }

// Matches reports whether a part of last-applied is known to stand for value. A bare
// placeholder could stand for anything, and so matches nothing: a real change would never ship.
func Matches(applied, value jsondoc.Node) bool {
	switch {
	case applied.Kind() != value.Kind():
		return false
	case IsLeftOut(applied):
		return applied.Text() == standInFor(value)
	case !applied.IsContainer():
		return applied.Equal(value)
	}
	a, b := applied.First(), value.First()
	for a.Exists() && bytes.Equal(a.Key(), b.Key()) && Matches(a, b) {
		a, b = a.Next(), b.Next()
	}
	return !a.Exists() && !b.Exists()
}
