package printable

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEscape(t *testing.T) {
	for _, row := range []struct{ reason, text, want string }{
		{"ordinary text stays", `é 🚀 "a" \n`, `é 🚀 "a" \n`},
		{"a newline could forge a line", "a\r\nb", `a\r\nb`},
		{"so could Unicode's separators", "\u2028\u2029\u0085", `\u2028\u2029\u0085`},
		{"an escape commands the terminal", "\x1b[2J\u009b\x7f", `\x1b[2J\u009b\x7f`},
		{"an override reverses what follows", "a\u202eb", `a\u202eb`},
		{"a stray byte could be read as a control", "a\x9b", "a\ufffd"},
	} {
		require.Equal(t, row.want, Escape(row.text), row.reason)
		require.Equal(t, row.want, Escape(row.want), "escaping twice changes nothing")
	}
}
