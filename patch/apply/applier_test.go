package apply

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/ownership"
)

func TestTheFieldManagerFitsAndTellsAppliersApart(t *testing.T) {
	long := strings.Repeat("é", 100)
	require.LessOrEqual(t, len(ownership.ManagerName(long, "a")), 128)
	require.NotEqual(t, ownership.ManagerName(long, "a"), ownership.ManagerName(long, "b"))
	_, err := NewWithConfig(withUIDs(""), Config{FieldManager: "a\n"})
	require.ErrorContains(t, err, "cannot be printed")
}
