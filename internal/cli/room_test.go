package cli

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// zippedSpec returns a small object whose annotation holds a spec that the object lacks.
func zippedSpec(t *testing.T, spec string) string {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	entry, err := writer.Create("original")
	require.NoError(t, err)
	_, err = entry.Write([]byte(`{"spec":{"value":` + spec + `}}`))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return core("Gadget", recorded("a", base64.StdEncoding.EncodeToString(archive.Bytes())), "spec: {}")
}

func listOf(item string, length int) string {
	return "[" + strings.Repeat(item+",", length-1) + item + "]"
}

func nested(value string, depth int) string {
	return strings.Repeat(`{"a":`, depth) + value + strings.Repeat("}", depth)
}

// allocatedBy counts garbage too, so it is more than the peak.
func allocatedBy(job func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	job()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAValueThatIsTooLargeIsNotShown(t *testing.T) {
	for reason, spec := range map[string]string{
		"a long list": listOf("0", 600_000),
		"deep":        nested("0", 9000),
		"many lines":  `"` + strings.Repeat(`\n`, 600_000) + `"`,
	} {
		live := zippedSpec(t, spec)
		for _, format := range []string{"text", "json"} {
			var output string
			require.Less(t, allocatedBy(func() { output = run(t, 1, live, "drift", "-", "-o", format) }), uint64(256<<20), reason)
			require.Contains(t, output, "bytes of JSON, too large to show", reason)
			require.Less(t, len(output), 1000, reason)
		}
		require.Contains(t, run(t, 0, live, "last-applied", "-"), spec, "it loses nothing, and leaves out the indentation")
	}
}

func TestALongFileStillGetsALineDiff(t *testing.T) {
	settings := func(last string) string {
		return core("ConfigMap", "name: a", `data: {a: "`+strings.Repeat(strings.Repeat("x", 40)+`\n`, 25_000)+last+`\n"}`)
	}
	require.Contains(t, run(t, 1, settings("new"), "diff", file(t, settings("old")), "-"), "      - old\n      + new\n")
}

func TestEntriesWithoutRoomAreCounted(t *testing.T) {
	const entries = 2000
	live := zippedSpec(t, nested(listOf(`"redacted"`, entries), 9000))
	var report struct{ Objects []verdict }
	require.NoError(t, json.NewDecoder(strings.NewReader(run(t, 1, live, "drift", "-", "-o", "json"))).Decode(&report))
	require.NotZero(t, report.Objects[0].Omitted)
	require.Equal(t, entries, report.Objects[0].Omitted+len(report.Objects[0].NotRecorded))
}
