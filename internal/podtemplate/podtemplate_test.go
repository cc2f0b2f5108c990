package podtemplate

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
)

// A set's record and the command's input are JSON, and must give what the typed template does.
func TestATemplateInJSONGivesWhatTheTypedOneDoes(t *testing.T) {
	source := randobj.New(1)
	for range 1000 {
		template, arena := new(corev1.PodTemplateSpec), jsondoc.NewArena()
		source.Fill(template)
		text, err := encode.Parse(arena, template, encode.Canonical)
		require.NoError(t, err)
		stored, err := Stored(arena, template)
		require.NoError(t, err)
		require.Equal(t, string(stored), string(StoredJSON(arena, text)))
		require.False(t, NewerFields(text).Exists())
		arena.Release()
	}
}

func TestIn(t *testing.T) {
	for _, text := range []string{
		`{"apiVersion":"batch/v1","kind":"CronJob","spec":{"jobTemplate":{"spec":{"template":1}}}}`, `{"kind":"PodTemplate","template":1}`,
		`{"apiVersion":"example.com/v1","kind":"CronJob","spec":{"template":1}}`,
	} {
		require.Equal(t, "1", In(jsondoc.MustParse([]byte(text))).Text(), text)
	}
}
