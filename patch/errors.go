package patch

import (
	"errors"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Errors that callers can recognise with errors.Is.
var (
	// ErrNilObject means that an object is nil, or a nil pointer.
	ErrNilObject = errors.New("object is nil")
	// ErrKindMismatch means that two objects differ in kind, API version or Go type.
	ErrKindMismatch = schema.ErrKindMismatch
	// ErrBadAnnotation means that the last-applied annotation is in no known form.
	ErrBadAnnotation = annotation.ErrBad
	// ErrTooLarge means that an annotation or an object is past a size limit.
	ErrTooLarge = annotation.ErrTooLarge
)
