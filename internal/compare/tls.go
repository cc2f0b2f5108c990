package compare

import "github.com/objectmatcher/objectmatcher/internal/jsondoc"

// The server refuses a TLS Secret without tls.crt and tls.key, so an operator creates it with empty placeholders for an
// issuer to fill. Sending those again would erase the key. In any other Secret an empty value is meant: a password that
// a stranger put there must go.

// IsTLSSecret reports whether the object is a Secret of type kubernetes.io/tls.
func (o *Outcome) IsTLSSecret() bool {
	return o.Root.IsSecret() && o.Live.Get("type").Or(o.Desired.Get("type")).Is(`"kubernetes.io/tls"`)
}

// withIssuedValues gives the placeholders of a desired TLS Secret the values that live
// has for them. An empty value that takes the place of one we applied is no placeholder.
func (o *Outcome) withIssuedValues(desired, live node) node {
	if !o.IsTLSSecret() {
		return desired
	}
	desired = o.fold(desired)
	stored, applied := live.Get("data").Cursor(), o.last.Get("data").Cursor()
	w := o.arena.Writer()
	w.Open('{')
	for entry := range desired.Get("data").Only(jsondoc.Object).Children {
		value := entry
		isPlaceholder := entry.Is(`""`) && applied.Seek(entry.Key()).IsBlank()
		if isPlaceholder {
			value = stored.Seek(entry.Key()).Or(entry)
		}
		w.Member(value)
	}
	if !w.Close('}') {
		return desired
	}
	return with(desired, o.arena.Index(w.Buf), "data")
}
