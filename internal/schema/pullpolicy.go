package schema

import (
	"regexp"
	"strings"
	"sync"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

var (
	pullAlways       = literal(`"Always"`)
	pullIfNotPresent = literal(`"IfNotPresent"`)
)

func pullPolicyOf(key string) defaulter {
	return func(parent jsondoc.Node) jsondoc.Node {
		if meansLatest(parent.Get(key).Text()) {
			return pullAlways
		}
		return pullIfNotPresent
	}
}

// imageSyntax is the grammar of image references. The server finds no tag, not
// even an implied one, in an image that breaks it.
var imageSyntax = sync.OnceValue(func() (s struct{ host, path, digest, id *regexp.Regexp }) {
	const label, word = `[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?`, `[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*`
	s.host = regexp.MustCompile(`^(` + label + `(\.` + label + `)*|\[[a-fA-F0-9:]+\])(:[0-9]+)?$`)
	s.path = regexp.MustCompile(`^` + word + `(/` + word + `)*$`)
	s.digest = regexp.MustCompile(`^(sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128})$`)
	s.id = regexp.MustCompile(`^[a-f0-9]{64}$`)
	return s
})

// meansLatest reports whether image is valid and has the tag latest, or has
// neither a tag nor a digest.
func meansLatest(image string) bool {
	name, digest, pinned := strings.Cut(image, "@")
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		if name[colon+1:] != "latest" {
			return false
		}
		name = name[:colon]
	} else if pinned {
		return false
	}
	syntax := imageSyntax()
	if badDigest := pinned && !syntax.digest.MatchString(digest); badDigest || syntax.id.MatchString(image) {
		return false
	}
	const longestPath = 255
	host, path, hasSlash := strings.Cut(name, "/")
	isHost := host == "localhost" || strings.ContainsAny(host, ".:") || strings.ToLower(host) != host
	switch {
	case !hasSlash:
		path = "library/" + name
	case !isHost || !syntax.host.MatchString(host):
		path = name
	}
	return len(path) <= longestPath && syntax.path.MatchString(path)
}
