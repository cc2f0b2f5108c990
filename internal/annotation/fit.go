package annotation

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

const (
	// serverLimit is the most bytes of annotation keys and values that an object may have.
	serverLimit = 256 << 10
	// comfortable is the size past which last-applied is made smaller even though it would fit. The
	// object must still fit in etcd with it, and other tools need room for their annotations.
	comfortable = 64 << 10
	// longString is the length past which a string is the first thing to be left out.
	longString = 64
	// inflatedLimit is the most JSON that a zipped annotation may hold.
	inflatedLimit = 16 << 20
	// longestGuessedKey bounds the strings kept because they might be list keys.
	longestGuessedKey = 1 << 10
)

// ErrTooLarge is the error for an annotation that fits in no form.
var ErrTooLarge = errors.New("too large")

// room is how long k's value may be beside the other annotations of object.
func (k Key) room(object jsondoc.Node) int {
	annotations := object.Get("metadata").Get("annotations")
	room := serverLimit - len(k)
	for entry := range annotations.Children {
		if name := entry.Name(); Key(name) != k {
			room -= len(name) + len(entry.Text())
		}
	}
	return room
}

// Form says where and how last-applied is stored.
type Form struct {
	Key
	// Compact always leaves the long strings out, and not only where last-applied is large.
	Compact bool
	// Digests puts a digest in place of a long string that is left out, so that Matches can still tell it.
	Digests bool
}

// Fit returns the value to store for lastApplied beside the other annotations of
// object: the text itself, the text without its long strings, or that zipped.
func (f Form) Fit(root *schema.Root, lastApplied []byte, object jsondoc.Node) (string, error) {
	lastApplied, room := f.shrink(root, lastApplied, object)
	value := string(lastApplied)
	if len(lastApplied) > min(room, comfortable) && len(lastApplied) <= inflatedLimit {
		if zipped := zipBase64(lastApplied); len(zipped) < len(lastApplied) {
			value = zipped
		}
	}
	if len(value) <= room {
		return value, nil
	}
	return "", fmt.Errorf("last-applied annotation is %w: even zipped and without values it does not fit the %d bytes left of the server's 256 KiB",
		ErrTooLarge, max(room, 0))
}

// FitsUnzipped reports whether Fit has no need of a zip, which is much quicker than making one.
func (f Form) FitsUnzipped(root *schema.Root, lastApplied []byte, object jsondoc.Node) bool {
	lastApplied, room := f.shrink(root, lastApplied, object)
	return len(lastApplied) <= min(room, comfortable)
}

// shrink leaves strings out of lastApplied as far as it must. It also returns the most that the server has room for.
func (f Form) shrink(root *schema.Root, lastApplied []byte, object jsondoc.Node) (_ []byte, room int) {
	room = serverLimit - len(f.Key) - len(object.At("metadata", "annotations").Raw())
	if room < len(lastApplied) { // that was an estimate, and on the low side
		room = f.room(object)
	}
	for _, longest := range []int{longString, len(secret.Placeholder)} {
		isAlwaysTaken := f.Compact && longest == longString
		if isAlwaysTaken || len(lastApplied) > min(room, comfortable) {
			arena := jsondoc.NewArena()
			e := elider{longest: longest, digests: f.Digests && longest == longString, guessKeys: !root.BuiltIn && !root.FromCRD}
			e.value(root.Type, nil, arena.Index(lastApplied))
			arena.Release()
			lastApplied = e.Buf
		}
	}
	return lastApplied, room
}

func zipBase64(lastApplied []byte) string {
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	// Writing to memory cannot fail.
	entry, _ := zipper.Create("original")
	_, _ = entry.Write(lastApplied)
	_ = zipper.Close()
	return base64.StdEncoding.EncodeToString(archive.Bytes())
}

// elider replaces long strings, except those that identify something.
type elider struct {
	jsondoc.Writer
	longest   int
	digests   bool
	guessKeys bool // a reader may know of list keys that this writer does not
}

// value copies n. List is the type of the list that n is an item of, if any.
func (e *elider) value(t, list *schema.Type, n jsondoc.Node) {
	switch n.Kind() {
	case jsondoc.Object:
		e.Open('{')
		for m := range n.Children {
			f := t.Member(m.Key())
			isKey := list != nil && (slices.Contains(list.Keys, string(m.Key())) || list.Label == string(m.Key()) || e.mayBeKey(m))
			if m.Kind() == jsondoc.String && (isKey || f.Identity || f.ServerIgnores(n)) {
				e.Member(m)
				continue
			}
			e.Key(m.Key())
			e.value(f.Type, nil, m)
		}
		e.Close('}')
	case jsondoc.List:
		e.Open('[')
		for item := range n.Children {
			if t.Set || e.mayBeKey(item) {
				e.Value(item)
			} else {
				e.value(t.Item(), t, item)
			}
		}
		e.Close(']')
	default:
		e.scalar(n)
	}
}

func (e *elider) scalar(n jsondoc.Node) {
	switch isLong := n.Kind() == jsondoc.String && len(n.Raw()) > e.longest+len(`""`); {
	case !isLong:
		e.Value(n)
	case e.digests: // a Secret's values are placeholders by now, and so never get one
		e.String(standInFor(n))
	default:
		e.String(secret.Placeholder)
	}
}

func (e *elider) mayBeKey(n jsondoc.Node) bool {
	size := len(n.Raw())
	isProse := size > longString+len(`""`) && strings.ContainsFunc(n.Text(), unicode.IsSpace)
	return e.guessKeys && n.Kind() == jsondoc.String && size <= longestGuessedKey && !isProse
}
