package linediff

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDiffShowsEditsWithContext(t *testing.T) {
	var shown []string
	for _, l := range Diff(strings.Fields("a b c d e f g"), strings.Fields("a b c d X f g")) {
		shown = append(shown, string(l.Mark)+l.Text)
	}
	require.Equal(t, []string{"@", " c", " d", "-e", "+X", " f", " g"}, shown)
}

func TestTheScriptHoldsBothTexts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func(size int) (lines []string) {
		for range random.IntN(size) {
			lines = append(lines, string(rune('a'+random.IntN(size/3))))
		}
		return lines
	}
	for _, size := range append(slices.Repeat([]int{12}, 2000), 3000, 3000) {
		a, b := text(size), text(size)
		var gotA, gotB []string
		for _, l := range script(a, b) {
			if l.Mark != '+' {
				gotA = append(gotA, l.Text)
			}
			if l.Mark != '-' {
				gotB = append(gotB, l.Text)
			}
		}
		require.Equal(t, a, gotA)
		require.Equal(t, b, gotB)
	}
}
