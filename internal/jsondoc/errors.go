package jsondoc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// MaxDepth is the deepest nesting accepted. It is the API server's own limit.
	MaxDepth = 10000
	// MaxSize is the most JSON text accepted or produced for one document.
	MaxSize = 32 << 20
)

// Errors for input that has no canonical form.
var (
	ErrTooDeep      = fmt.Errorf("nesting is deeper than %d levels", MaxDepth)
	ErrTooLarge     = fmt.Errorf("JSON is larger than %d MiB", MaxSize>>20)
	ErrDuplicateKey = errors.New("duplicate key")
)

// pathError gathers its path while the error travels up, so that success costs nothing.
type pathError struct {
	reversed []string
	cause    error
}

func (e *pathError) Unwrap() error { return e.cause }

func (e *pathError) Error() string {
	const longest = 24
	steps := slices.Clone(e.reversed[max(0, len(e.reversed)-longest):])
	slices.Reverse(steps)
	path := strings.TrimPrefix(strings.Join(steps, ""), ".")
	if len(e.reversed) > longest {
		path += "..."
	}
	return path + ": " + e.cause.Error()
}

// InMember records that err arose inside the member with this name.
func InMember(name string, err error) error { return within(MemberStep(name), err) }

// InItem records that err arose inside the list item at this index.
func InItem(index int, err error) error { return within("["+strconv.Itoa(index)+"]", err) }

func within(step string, err error) error {
	path, ok := err.(*pathError) //nolint:errorlint // a wrapped pathError belongs to another document
	if !ok {
		path = &pathError{cause: err}
	}
	path.reversed = append(path.reversed, step)
	return path
}

// MemberStep writes a member's name as a step of a path: .name or ["na.me"].
func MemberStep(name string) string {
	if name != "" && strings.IndexFunc(name, func(r rune) bool { return !isNameRune(r) }) < 0 {
		return "." + name
	}
	return "[" + string(AppendString(nil, name)) + "]"
}

// isNameRune reports whether a path shows r without quotes.
func isNameRune(r rune) bool {
	lower, upper, digit := r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z', r >= '0' && r <= '9'
	return lower || upper || digit || r == '_' || r == '-'
}
