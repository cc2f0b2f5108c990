package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	jsoniter "github.com/json-iterator/go"
)

// rewriter turns any JSON text into canonical text. It writes values in the
// order it reads them and sorts members by relinking pieces of that output, so
// the work stays linear however deep the unsorted objects nest.
type rewriter struct {
	// json-iterator is archived, so only its tokenizer is used.
	tokens *jsoniter.Iterator
	out    []byte
	pieces []piece
	limit  int
	nulls  nullMembers
}

// piece is a range of the output, and the index of the piece that follows it.
type piece struct{ from, to, next int32 }

// member is the chain of pieces that holds `,"name":value`.
type member struct {
	name        string
	first, last int32
	null        bool
}

func rewrite(text []byte, limit int, nulls nullMembers) ([]byte, error) {
	// The tokenizer accepts some malformed text, so encoding/json decides what is JSON.
	if !json.Valid(text) {
		return nil, syntaxError(text)
	}
	r := rewriter{
		tokens: jsoniter.ParseBytes(jsoniter.ConfigDefault, pairSurrogates(text)),
		out:    make([]byte, 0, len(text)+8),
		pieces: []piece{{}},
		limit:  limit, nulls: nulls,
	}
	if err := r.value(); err != nil {
		return nil, err
	}
	last := r.cut()
	canonical := make([]byte, 0, len(r.out))
	for at := int32(0); at != last; at = r.pieces[at].next {
		canonical = append(canonical, r.out[r.pieces[at].from:r.pieces[at].to]...)
	}
	return canonical, nil
}

// cut ends the open piece and returns the index of the next one.
func (r *rewriter) cut() int32 {
	next, at := int32(len(r.pieces)), int32(len(r.out))
	r.pieces[next-1].to, r.pieces[next-1].next = at, next
	r.pieces = append(r.pieces, piece{from: at})
	return next
}

func (r *rewriter) value() (err error) {
	switch r.tokens.WhatIsNext() {
	case jsoniter.ObjectValue:
		return r.object()
	case jsoniter.ArrayValue:
		return r.list()
	case jsoniter.StringValue:
		r.out = AppendString(r.out, r.tokens.ReadString())
	case jsoniter.NumberValue:
		r.out, err = AppendNumber(r.out, string(r.tokens.ReadNumber()))
	default:
		r.out = append(r.out, r.tokens.SkipAndReturnBytes()...)
	}
	if len(r.out) > r.limit {
		return ErrTooLarge
	}
	return err
}

// pairSurrogates replaces each unpaired surrogate escape in valid JSON with
// U+FFFD, as the API server reads it. The tokenizer would swallow the next escape.
func pairSurrogates(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\ud`)) && !bytes.Contains(text, []byte(`\uD`)) {
		return text
	}
	text = bytes.Clone(text)
	escapeAt := func(i int) rune {
		if !bytes.HasPrefix(text[i:], []byte(`\u`)) {
			return 0
		}
		r, _ := strconv.ParseUint(string(text[i+2:i+6]), 16, 16)
		return rune(r)
	}
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' {
			continue
		}
		if r := escapeAt(i); utf16.IsSurrogate(r) {
			if utf16.DecodeRune(r, escapeAt(i+6)) == unicode.ReplacementChar {
				copy(text[i:], `\ufffd`)
			} else {
				i += 6
			}
		}
		i++
	}
	return text
}

func (r *rewriter) list() error {
	r.out = append(r.out, '[')
	for i := 0; r.tokens.ReadArray(); i++ {
		if i > 0 {
			r.out = append(r.out, ',')
		}
		if err := r.value(); err != nil {
			return InItem(i, err)
		}
	}
	r.out = append(r.out, ']')
	return nil
}

func (r *rewriter) object() (err error) {
	r.out = append(r.out, '{')
	next := r.cut()
	tail := next - 1
	var members []member
	r.tokens.ReadObjectCB(func(tokens *jsoniter.Iterator, name string) bool {
		m := member{name: ValidText(name), first: next, null: tokens.WhatIsNext() == jsoniter.NilValue}
		r.out = append(AppendString(append(r.out, ','), name), ':')
		if err = r.value(); err != nil {
			err = InMember(name, err)
			return false
		}
		next = r.cut()
		m.last = next - 1
		members = append(members, m)
		return true
	})
	if err != nil {
		return err
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	comma := int32(1) // the first member linked leaves out its comma
	for i, m := range members {
		if i > 0 && m.name == members[i-1].name {
			return InMember(m.name, ErrDuplicateKey)
		}
		if !m.null || r.nulls == keepNulls {
			r.pieces[m.first].from += comma
			r.pieces[tail].next, tail, comma = m.first, m.last, 0
		}
	}
	r.pieces[tail].next = next
	r.out = append(r.out, '}')
	return nil
}

// syntaxError says where text stops being JSON without quoting it, as it may hold a secret.
func syntaxError(text []byte) error {
	var syntax *json.SyntaxError
	if err := json.Unmarshal(text, new(json.RawMessage)); !errors.As(err, &syntax) {
		return errors.New("invalid JSON")
	}
	switch message := syntax.Error(); {
	case strings.Contains(message, "max depth") && syntax.Offset > long: // finding the path would take long too
		return fmt.Errorf("%w, at byte %d", ErrTooDeep, syntax.Offset)
	case strings.Contains(message, "max depth"):
		return pathAt(text[:syntax.Offset], ErrTooDeep)
	case strings.Contains(message, "unexpected end"):
		return fmt.Errorf("invalid JSON: the text ends early, after %d bytes", len(text))
	default:
		return fmt.Errorf("invalid JSON: unexpected character at byte %d", syntax.Offset)
	}
}
