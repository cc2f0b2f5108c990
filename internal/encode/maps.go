package encode

import (
	"encoding"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

type mapEntry[V any] struct {
	key   string
	value V
}

// manyEntries is the length from which a map is measured before its entries are collected and sorted.
const manyEntries = 1 << 16

// checkRoom refuses a map that cannot fit after buf, however its values turn out.
func checkRoom(buf []byte, m reflect.Value) error {
	size := len(buf)
	key, value := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
	atLeast := func(v reflect.Value) int {
		if v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		if v.Kind() == reflect.String && v.Type() == reflect.TypeFor[string]() {
			return v.Len() + len(`""`)
		}
		return 1
	}
	for entries := m.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		value.SetIterValue(entries)
		size += atLeast(key) + atLeast(value) + len(":,")
		if size > jsondoc.MaxSize {
			return jsondoc.ErrTooLarge
		}
	}
	return nil
}

// push adds m's entries to a stack that is reused between calls, and returns them.
func push[V any](stack *[]mapEntry[V], m map[string]V) []mapEntry[V] {
	base := len(*stack)
	*stack = slices.Grow(*stack, len(m))
	for key, value := range m {
		*stack = append(*stack, mapEntry[V]{key, value})
		if len(*stack)-base == len(m) {
			break // spares the search for an entry that is not there
		}
	}
	return (*stack)[base:]
}

// pop takes n entries off the stack, and lets go of the caller's data.
func pop[V any](stack *[]mapEntry[V], n int) {
	base := len(*stack) - n
	clear((*stack)[base:])
	*stack = (*stack)[:base]
}

func sortEntries[V any](entries []mapEntry[V]) {
	if len(entries) > 12 {
		slices.SortFunc(entries, func(a, b mapEntry[V]) int { return strings.Compare(a.key, b.key) })
		return
	}
	for i := 1; i < len(entries); i++ {
		for j := i; j > 0 && less(entries[j].key, entries[j-1].key); j-- {
			entries[j], entries[j-1] = entries[j-1], entries[j]
		}
	}
}

func less(a, b string) bool {
	if a != "" && b != "" && a[0] != b[0] {
		return a[0] < b[0]
	}
	return a < b
}

// writeEntries writes a map's entries as an object.
func writeEntries[V any](e *encoder, buf []byte, entries []mapEntry[V], write func([]byte, *mapEntry[V]) ([]byte, error)) ([]byte, error) {
	start, err := len(buf), e.enter(buf)
	if err != nil {
		return buf, err
	}
	sortEntries(entries)
	for i := range entries {
		entry := &entries[i]
		if i > 0 && entry.key == entries[i-1].key {
			return buf, jsondoc.InMember(entry.key, jsondoc.ErrDuplicateKey)
		}
		mark := len(buf)
		buf, err = e.string(append(buf, ','), entry.key)
		if err != nil {
			return buf, err
		}
		if grew := len(buf)-mark > len(entry.key)+len(`,""`); grew && repairKeys(entries[i:]) {
			e.depth, e.doc = e.depth-1, nil
			return writeEntries(e, buf[:start], entries, write)
		}
		at := e.begin(mark+1, len(buf)+1)
		buf, err = write(append(buf, ':'), entry)
		if err != nil {
			return buf, jsondoc.InMember(entry.key, err)
		}
		buf = e.endMember(at, buf, mark, e.mode == Object)
	}
	return e.leave(buf, start, '{', '}'), nil
}

// repairKeys reports whether the first key is invalid UTF-8, and if so rewrites
// all keys as JSON will hold them. That can change their order, or make two equal.
func repairKeys[V any](entries []mapEntry[V]) bool {
	if jsondoc.ValidText(entries[0].key) == entries[0].key {
		return false
	}
	for i := range entries {
		entries[i].key = jsondoc.ValidText(entries[i].key)
	}
	return true
}

func (e *encoder) stringMap(buf []byte, m map[string]string) ([]byte, error) {
	if m == nil {
		return append(buf, "null"...), nil
	}
	if len(m) > manyEntries && checkRoom(buf, reflect.ValueOf(m)) != nil {
		return buf, jsondoc.ErrTooLarge
	}
	buf, err := writeEntries(e, buf, push(&e.strings, m), func(buf []byte, entry *mapEntry[string]) ([]byte, error) {
		return e.string(buf, entry.value)
	})
	pop(&e.strings, len(m))
	return buf, err
}

func (e *encoder) quantityMap(buf []byte, m map[string]quantity) ([]byte, error) {
	if m == nil {
		return append(buf, "null"...), nil
	}
	buf, err := writeEntries(e, buf, push(&e.quantities, m), func(buf []byte, entry *mapEntry[quantity]) ([]byte, error) {
		return e.quantity(buf, &entry.value), nil
	})
	pop(&e.quantities, len(m))
	return buf, err
}

// notMetadata is for any map but the metadata of an API object, whose managedFields are left out.
const notMetadata = false

func (e *encoder) dynamicMap(buf []byte, m map[string]any, isMetadata bool) ([]byte, error) {
	if m == nil {
		return append(buf, "null"...), nil
	}
	if len(m) > manyEntries && checkRoom(buf, reflect.ValueOf(m)) != nil {
		return buf, jsondoc.ErrTooLarge
	}
	isRoot := e.depth == 0 && e.mode == Object
	entries := push(&e.values, m)
	if isMetadata {
		entries = slices.DeleteFunc(entries, func(entry mapEntry[any]) bool { return entry.key == managedFields })
	}
	buf, err := writeEntries(e, buf, entries, func(buf []byte, entry *mapEntry[any]) ([]byte, error) {
		if inner, ok := entry.value.(map[string]any); ok {
			return e.dynamicMap(buf, inner, isRoot && entry.key == "metadata")
		}
		return e.dynamic(buf, entry.value)
	})
	pop(&e.values, len(m))
	return buf, err
}

func (e *encoder) reflectedMap(buf []byte, l *layout, m reflect.Value) ([]byte, error) {
	if m.IsNil() {
		return append(buf, "null"...), nil
	}
	if m.Len() > manyEntries && checkRoom(buf, m) != nil {
		return buf, jsondoc.ErrTooLarge
	}
	entries := make([]mapEntry[ref], 0, m.Len())
	for iter := m.MapRange(); iter.Next(); {
		key, err := keyText(iter.Key())
		if err != nil {
			return buf, err
		}
		entries = append(entries, mapEntry[ref]{key, refOf(iter.Value())})
	}
	return writeEntries(e, buf, entries, func(buf []byte, entry *mapEntry[ref]) ([]byte, error) {
		if l.elem.op == opBytes && l.elem.holdsNothing(entry.value) {
			return append(buf, `""`...), nil // a Secret keeps a key whose value is nil
		}
		return e.value(buf, l.elem, entry.value)
	})
}

func keyText(key reflect.Value) (string, error) {
	if key.Kind() == reflect.String {
		return key.String(), nil
	}
	if marshaler, ok := key.Interface().(encoding.TextMarshaler); ok {
		text, err := marshaler.MarshalText()
		return string(text), err
	}
	if key.CanInt() {
		return strconv.FormatInt(key.Int(), 10), nil
	}
	return strconv.FormatUint(key.Uint(), 10), nil
}
