package compare

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
)

func TestWhichWritersAreApply(t *testing.T) {
	o := scene{kind: configMapKind, call: Call{Manager: "us"}}.compare(t)
	earlier := ownership.ManagerName("earlier", string(annotation.DefaultKey))
	for _, row := range []struct {
		reason string
		writer ownership.Writer
		want   bool
	}{
		{"it has the caller's name", ownership.Writer{Name: "us"}, true},
		{"the program had another name", ownership.Writer{Name: earlier}, true},
		{"it is someone else", ownership.Writer{Name: "admin"}, false},
		{"Apply never writes through a subresource", ownership.Writer{Name: "us", BySubresource: true}, false},
	} {
		require.Equal(t, row.want, o.IsApplier(&row.writer), row.reason)
	}
}
