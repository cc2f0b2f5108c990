// Package secret handles the values of a Secret. Fold brings them into one place on
// the way in to a comparison, and Redact hides them on the way out.
package secret

import (
	"bytes"
	"encoding/base64"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

const data, stringData = "data", "stringData"

// Fold moves stringData into data, as the server does.
func Fold(object jsondoc.Node) jsondoc.Node {
	plain := object.Get(stringData)
	if plain.Kind() != jsondoc.Object {
		return object
	}
	var w jsondoc.Writer
	w.Open('{')
	for j := jsondoc.NewJoin(object.Get(data), plain); j.Next(); {
		w.Key(j.Key)
		if j.B.Kind() == jsondoc.String {
			w.String(base64.StdEncoding.EncodeToString([]byte(j.B.Text())))
		} else {
			w.Value(j.B.Or(j.A)) // a stringData value of another type is for the server to refuse
		}
	}
	w.Close('}')
	return jsondoc.With(jsondoc.With(object, nil, stringData), w.Buf, data)
}

// EncodedKeys returns the escaped keys that the caller gives under data alone, or gave so and has dropped.
func EncodedKeys(last, desired jsondoc.Node) map[string]bool {
	keys := map[string]bool{}
	for _, object := range []jsondoc.Node{last, desired} {
		for entry := range object.Get(data).Children {
			keys[string(entry.Key())] = true
		}
		for entry := range object.Get(stringData).Children {
			delete(keys, string(entry.Key()))
		}
	}
	return keys
}

// Unfold shows the keys of a folded Secret under stringData as well as under data, all but
// the encoded ones, so that an option finds a value by either path. Refold reads the option's answer.
func Unfold(folded jsondoc.Node, encoded map[string]bool) jsondoc.Node {
	var w jsondoc.Writer
	w.Open('{')
	for entry := range folded.Get(data).Only(jsondoc.Object).Children {
		if encoded[string(entry.Key())] {
			continue
		}
		if text, err := base64.StdEncoding.DecodeString(entry.Text()); err == nil {
			w.Key(entry.Key())
			w.String(string(text))
		}
	}
	if !w.Close('}') {
		return folded
	}
	return jsondoc.With(folded, w.Buf, stringData)
}

// Refold folds what options made of an unfolded Secret. A key that they removed from either place is gone.
func Refold(unfolded, filtered jsondoc.Node) jsondoc.Node {
	gone := map[string]bool{}
	var rewritten jsondoc.Writer
	rewritten.Open('{')
	encoded := filtered.Get(data).Cursor()
	for j := jsondoc.NewJoin(unfolded.Get(stringData), filtered.Get(stringData)); j.Next(); {
		if j.A.Exists() && (!j.B.Exists() || !encoded.Seek(j.Key).Exists()) {
			gone[string(j.Key)] = true
		} else if !j.A.Equal(j.B) {
			rewritten.Member(j.B)
		}
	}
	if rewritten.Close('}') {
		filtered = Fold(jsondoc.With(filtered, rewritten.Buf, stringData))
	}
	filtered = jsondoc.With(filtered, nil, stringData)
	if filtered.Get(data).Kind() != jsondoc.Object {
		return filtered
	}
	var kept jsondoc.Writer
	kept.Open('{')
	for entry := range filtered.Get(data).Children {
		if !gone[string(entry.Key())] {
			kept.Member(entry)
		}
	}
	kept.Close('}')
	if bytes.Equal(kept.Buf, filtered.Get(data).Raw()) {
		return filtered
	}
	return jsondoc.With(filtered, kept.Buf, data)
}
