// Package encode writes Go values as canonical JSON. docs/formats.md defines the output.
package encode

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Mode chooses which zero values are left out, and how quantities are written.
type Mode uint8

const (
	// Canonical leaves out the zero fields that are tagged optional.
	Canonical Mode = iota
	// ByValue leaves out all zero fields, and writes equal quantities alike.
	ByValue
	// Object is for comparing API objects. It leaves out metadata.managedFields. The
	// fields of custom types follow encoding/json, and nulls in maps stay, since the
	// server may store whatever is sent.
	Object

	modes
)

const managedFields = "managedFields"

var errTooDeep = fmt.Errorf("%w, or the value has a cycle", jsondoc.ErrTooDeep)

// ErrInvalidText is the error of ParseExact for a string that JSON cannot hold.
var ErrInvalidText = errors.New("it is not valid UTF-8, and JSON would corrupt it; put such bytes in a Secret's data or a ConfigMap's binaryData")

// findings are what a run learns besides the text.
type findings struct {
	indexed, hasNulls bool
	// repaired is true if invalid UTF-8 was replaced.
	repaired bool
}

// onInvalidText says what becomes of a string that is not valid UTF-8.
type onInvalidText uint8

const (
	repairText onInvalidText = iota
	refuseText
)

type encoder struct {
	findings
	mode    Mode
	invalid onInvalidText
	depth   int // open objects and lists
	hops    int // pointers being followed, which can loop without any nesting

	// doc, if set, is indexed along the way. It is unset on meeting text that the
	// encoder did not write value by value.
	doc *jsondoc.Doc

	// Entries of the maps being written, the innermost last.
	strings    []mapEntry[string]
	quantities []mapEntry[quantity]
	values     []mapEntry[any]
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// Append appends the canonical JSON of v to dst. It never changes v.
func Append(dst []byte, v any, mode Mode) ([]byte, error) {
	out, _, err := run(dst, v, mode, repairText, nil)
	return out, err
}

func run(dst []byte, v any, mode Mode, invalid onInvalidText, doc *jsondoc.Doc) (out []byte, found findings, err error) {
	defer func() {
		// Marshal and IsZero methods are the caller's code, and may not expect a zero receiver.
		if cause := recover(); cause != nil {
			out, err = dst, fmt.Errorf("encoding %T: a method panicked: %v", v, cause)
		}
	}()
	e := encoders.Get().(*encoder)
	e.findings, e.mode, e.invalid, e.doc = findings{}, mode, invalid, doc
	at := e.begin(0, 0)
	out, err = e.dynamic(dst, v)
	if err != nil {
		return dst, found, err // e is in mid-value and is not reused
	}
	e.end(at, out)
	e.indexed, e.hasNulls, e.doc = e.doc != nil, e.hasNulls || endsInNull(out), nil
	found = e.findings
	encoders.Put(e)
	if len(out) > jsondoc.MaxSize {
		return dst, found, jsondoc.ErrTooLarge
	}
	return out, found, nil
}

// Parse encodes and indexes v in memory lent by arena.
func Parse(arena *jsondoc.Arena, v any, mode Mode) (jsondoc.Node, error) {
	n, _, err := parse(arena, v, mode)
	return n, err
}

// ParseExact is Parse for an API object. If a string in it had to be repaired, the
// object comes with an error that names its path and matches ErrInvalidText.
func ParseExact(arena *jsondoc.Arena, v any) (jsondoc.Node, error) {
	n, found, err := parse(arena, v, Object)
	if err == nil && found.repaired {
		_, _, err = run(nil, v, Object, refuseText, nil) // only a failing run knows its path
	}
	return n, err
}

func parse(arena *jsondoc.Arena, v any, mode Mode) (jsondoc.Node, findings, error) {
	w, doc := arena.Writer(), arena.Doc()
	text, found, err := run(w.Buf, v, mode, repairText, doc)
	w.Buf = text
	switch {
	case err != nil:
		return jsondoc.Node{}, found, err
	case found.indexed:
		return doc.Root(text, found.hasNulls), found, nil
	default:
		return doc.Index(text), found, nil
	}
}

func (e *encoder) string(buf []byte, s string) ([]byte, error) {
	plainEnd := len(buf) + len(s) + len(`""`)
	if plainEnd > jsondoc.MaxSize {
		return buf, jsondoc.ErrTooLarge
	}
	// A repair always lengthens the text, so most strings need no second look.
	buf = jsondoc.AppendString(buf, s)
	if len(buf) > plainEnd && !utf8.ValidString(s) {
		e.repaired = true
		if e.invalid == refuseText {
			return buf, ErrInvalidText
		}
	}
	return buf, nil
}

// dynamic writes a value whose type is known only now.
func (e *encoder) dynamic(buf []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case string:
		return e.string(buf, v)
	case map[string]any:
		return e.dynamicMap(buf, v, notMetadata)
	case []any:
		return e.dynamicList(buf, v)
	case int64:
		return strconv.AppendInt(buf, v, 10), nil
	case bool:
		return strconv.AppendBool(buf, v), nil
	case float64:
		return jsondoc.AppendFloat(buf, v, 64)
	case nil:
		return append(buf, "null"...), nil
	}
	value := reflect.ValueOf(v)
	l := layoutOf(value.Type())
	if l.op == opPointer {
		return e.pointer(buf, l, pointee(value))
	}
	return e.value(buf, l, refOf(value))
}

func (e *encoder) dynamicList(buf []byte, items []any) ([]byte, error) {
	if items == nil {
		return append(buf, "null"...), nil
	}
	start, err := len(buf), e.enter(buf)
	for i := 0; err == nil && i < len(items); i++ {
		at := e.begin(len(buf)+1, len(buf)+1)
		buf, err = e.dynamic(append(buf, ','), items[i])
		if err != nil {
			return buf, jsondoc.InItem(i, err)
		}
		err = e.endItem(at, buf)
	}
	return e.leave(buf, start, '[', ']'), err
}

func (e *encoder) value(buf []byte, l *layout, r ref) ([]byte, error) {
	switch l.op {
	case opString:
		return e.string(buf, load[string](r))
	case opBool:
		return strconv.AppendBool(buf, load[bool](r)), nil
	case opInt32:
		return strconv.AppendInt(buf, int64(load[int32](r)), 10), nil
	case opInt64:
		return strconv.AppendInt(buf, load[int64](r), 10), nil
	case opPointer:
		return e.pointer(buf, l, r.deref())
	case opStruct:
		return e.object(buf, l, r)
	case opSlice:
		first, n := r.slice()
		if first.isNil() {
			return append(buf, "null"...), nil
		}
		return e.list(buf, l.elem, first, n)
	case opArray:
		return e.list(buf, l.elem, r, l.typ.Len())
	case opStringMap:
		return e.stringMap(buf, load[map[string]string](r))
	case opQuantityMap:
		return e.quantityMap(buf, load[map[string]quantity](r))
	case opMap:
		return e.reflectedMap(buf, l, r.pointer(l.typ).Elem())
	case opInterface:
		return e.dynamic(buf, r.pointer(l.typ).Elem().Interface())
	case opUnsupported:
		return buf, errors.New("unsupported Go type " + l.typ.String())
	default:
		return e.leaf(buf, l, r)
	}
}

func (e *encoder) pointer(buf []byte, l *layout, target ref) ([]byte, error) {
	if target.isNil() {
		return append(buf, "null"...), nil
	}
	e.hops++
	if e.hops > 4*jsondoc.MaxDepth {
		return buf, errTooDeep
	}
	buf, err := e.value(buf, l.elem, target)
	e.hops--
	return buf, err
}

func (e *encoder) list(buf []byte, elem *layout, first ref, n int) ([]byte, error) {
	start, err := len(buf), e.enter(buf)
	for i := 0; err == nil && i < n; i++ {
		at := e.begin(len(buf)+1, len(buf)+1)
		buf, err = e.value(append(buf, ','), elem, first.at(uintptr(i)*elem.size))
		if err != nil {
			return buf, jsondoc.InItem(i, err)
		}
		err = e.endItem(at, buf)
	}
	return e.leave(buf, start, '[', ']'), err
}

func (e *encoder) object(buf []byte, l *layout, r ref) ([]byte, error) {
	start, err := len(buf), e.enter(buf)
	if err != nil {
		return buf, err
	}
	for i := range l.fields {
		f := &l.fields[i]
		switch f.quick {
		case skipNilWord:
			if r.at(f.offset).deref().isNil() {
				continue
			}
		case skipEmptyString:
			if load[string](r.at(f.offset)) == "" {
				continue
			}
		case skipEmptySlice:
			if _, n := r.at(f.offset).slice(); n == 0 {
				continue
			}
		case skipFalse:
			if !load[bool](r.at(f.offset)) {
				continue
			}
		}
		at := f.locate(r)
		if isOwnManagedFields := f.managed && e.mode == Object && e.depth == 2; isOwnManagedFields || at.isNil() {
			continue
		}
		if f.mayOmit[e.mode] && f.layout.omitted(at, f.omit[e.mode]) {
			continue
		}
		mark, value := len(buf), len(buf)+len(f.key)
		entry := e.begin(mark+1, value)
		buf, err = e.value(append(buf, f.key...), f.layout, at)
		if err != nil {
			return buf, jsondoc.InMember(f.name, err)
		}
		if f.quoted && !endsInNull(buf) {
			buf = jsondoc.AppendString(buf[:value], string(buf[value:]))
		}
		const keepNull = false // a nil field is an unset one
		buf = e.endMember(entry, buf, mark, keepNull)
	}
	return e.leave(buf, start, '{', '}'), nil
}
