package ownership

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhichManagersAreThoseOfApply(t *testing.T) {
	const key = "example.com/applied"
	longKey := strings.Repeat("a.", 70) + key
	for _, row := range []struct {
		reason, name, key string
		want              bool
	}{
		{"any program may use the key", "operator-v2:" + key, key, true},
		{"a program's name may have a colon", "a:b:" + key, key, true},
		{"a shortened name still shows its program", ManagerName("operator", longKey), longKey, true},
		{"the program's other clients write under its bare name", "operator", key, false},
		{"the key alone is no such name", key, key, false},
		{"another key that ends like ours", "operator:other." + key, key, false},
		{"another key that is shortened like ours", ManagerName("operator", longKey+"2"), longKey, false},
	} {
		require.Equal(t, row.want, IsManagerName(row.name, row.key), row.reason)
	}
}
