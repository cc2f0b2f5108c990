package annotation

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// ErrBad is the error for an annotation in no known form.
var ErrBad = errors.New("last-applied annotation is unreadable")

// IsPlain reports whether an annotation's value is JSON rather than base64.
func IsPlain(value string) bool { return strings.HasPrefix(strings.TrimSpace(value), "{") }

// Decode returns the JSON in an annotation's value, as stored and as indexed in
// doc. Both are missing for an empty value.
func Decode(doc *jsondoc.Doc, value string) ([]byte, jsondoc.Node, error) {
	if strings.TrimSpace(value) == "" {
		return nil, jsondoc.Node{}, nil
	}
	text, err := unwrap(value)
	if err != nil {
		return nil, jsondoc.Node{}, err
	}
	object, err := ParseObject(doc, text)
	return text, object, err
}

// ParseObject indexes the JSON of a last-applied object.
func ParseObject(doc *jsondoc.Doc, text []byte) (jsondoc.Node, error) {
	object, err := doc.ParseWithNulls(text)
	switch {
	case errors.Is(err, jsondoc.ErrTooLarge):
		return object, fmt.Errorf("last-applied annotation is %w: %w", ErrTooLarge, err)
	case err != nil:
		return object, fmt.Errorf("%w: %w", ErrBad, err)
	case object.Kind() != jsondoc.Object:
		return object, fmt.Errorf("%w: its JSON is not an object", ErrBad)
	}
	return object, nil
}

func unwrap(value string) ([]byte, error) {
	if len(value) > jsondoc.MaxSize {
		return nil, fmt.Errorf("last-applied annotation is %w: %w", ErrTooLarge, jsondoc.ErrTooLarge)
	}
	if IsPlain(value) {
		return []byte(value), nil
	}
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(value))
	if err != nil {
		return nil, fmt.Errorf("%w: it is neither a JSON object nor base64", ErrBad)
	}
	if !bytes.HasPrefix(decoded, []byte("PK")) {
		return decoded, nil
	}
	text, err := unzip(decoded)
	if err != nil && !errors.Is(err, ErrTooLarge) {
		err = fmt.Errorf("%w: %w", ErrBad, err)
	}
	return text, err
}

func unzip(archive []byte) ([]byte, error) {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	if len(reader.File) != 1 {
		return nil, fmt.Errorf("its zip has %d entries, not one", len(reader.File))
	}
	// The reader fails once an entry outgrows the size it declares.
	if reader.File[0].UncompressedSize64 > inflatedLimit {
		return nil, fmt.Errorf("last-applied annotation is %w: it inflates past %d MiB", ErrTooLarge, inflatedLimit>>20)
	}
	entry, err := reader.File[0].Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = entry.Close() }()
	return io.ReadAll(entry)
}
