package diff

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

func TestWhatLiesVeryDeepIsOneChange(t *testing.T) {
	deep := func(value string) node {
		return jsondoc.MustParse([]byte(strings.Repeat(`{"a":`, 9000) + value + strings.Repeat("}", 9000)))
	}
	from, to := deep(`{"b":1,"c":1}`), deep(`{"b":2,"c":2}`)
	changes := Changes(schema.Any, from, to)
	require.Len(t, changes, 1)
	require.Len(t, changes[0].Path, longestPath)
	var w jsondoc.Writer
	TakeBack(&w, schema.Any, from, to, changes)
	require.Equal(t, from.Raw(), w.Buf)
}
