package patch_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/objectmatcher/objectmatcher/patch"
)

// secretResults are results for a Secret whose password goes from hunter1 to hunter2.
func secretResults(t *testing.T) map[string]*patch.PatchResult {
	live, desired := object(t, "v1", "Secret", "data: {pw: aHVudGVyMQ==}"), object(t, "v1", "Secret", "stringData: {pw: hunter2}")
	ours := calculate(t, applied(t, live, live), desired)
	indented, err := json.MarshalIndent(live, "", " ")
	require.NoError(t, err)
	return map[string]*patch.PatchResult{
		"unstructured": ours,
		"typed, without a kind": calculate(t,
			&corev1.Secret{Data: map[string][]byte{"pw": []byte("hunter1")}}, &corev1.Secret{StringData: map[string]string{"pw": "hunter2"}}),
		"another Maker's":                {Patch: ours.Patch, Current: indented, Original: indented},
		"another Maker's, for a new one": {Patch: ours.Patch, Modified: ours.Modified},
		"another Maker's, cut short":     {Patch: ours.Patch, Current: indented[:len(indented)-1]},
	}
}

// withBytesDecoded appends what each base64 string in text stands for.
func withBytesDecoded(text string) string {
	for _, quoted := range regexp.MustCompile(`"[\w+/=]+"`).FindAllString(text, -1) {
		decoded, _ := base64.StdEncoding.DecodeString(strings.Trim(quoted, `"`)) // most strings are not base64
		text += string(decoded)
	}
	return text
}

func TestASecretIsMaskedHoweverItsResultIsHeld(t *testing.T) {
	type result = patch.PatchResult
	for name, r := range secretResults(t) {
		before := toJSON(t, fieldsOnly(*r))
		for _, held := range []any{r, *r, []result{*r}, []*result{r, nil}, map[string]result{"a": *r}, map[string]*result{"a": r}, struct{ R result }{*r}} {
			var out bytes.Buffer
			slog.New(slog.NewJSONHandler(&out, nil)).Info("", "result", held)
			slog.New(slog.NewTextHandler(&out, nil)).Info("", "result", held)
			funcr.New(func(_, line string) { out.WriteString(line) }, funcr.Options{}).Info("", "result", held)
			text := withBytesDecoded(out.String() + toJSON(t, held))
			require.Contains(t, text, "redacted", "%s as %T", name, held)
			require.NotRegexp(t, `hunter|aHVudGVy|\[123[ ,]`, text, "%s as %T", name, held)
		}
		require.Equal(t, before, toJSON(t, fieldsOnly(*r)), "the result itself keeps its values")
	}
}

func TestANilResultIsLoggedWithoutAPanic(t *testing.T) {
	var missing *patch.PatchResult
	var out bytes.Buffer
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "result", missing)
	funcr.New(func(_, line string) { out.WriteString(line) }, funcr.Options{}).Info("", "result", missing)
	require.NotContains(t, out.String(), "panic")
	require.Equal(t, "<nil>", fmt.Sprint(missing))
}

// fieldsOnly is a PatchResult as encoding/json sees it without MarshalJSON.
type fieldsOnly patch.PatchResult

func TestASecretsJSONKeepsItsMembersAndCannotBeSent(t *testing.T) {
	decoded := func(result *patch.PatchResult) (fields fieldsOnly) {
		require.NoError(t, json.Unmarshal([]byte(toJSON(t, result)), &fields))
		return fields
	}
	result := secretResults(t)["typed, without a kind"]
	require.Equal(t, fieldsOnly{
		Patch: []byte("redacted"), Current: []byte(`{"data":{"pw":"redacted"}}`), Modified: []byte(`{"stringData":{"pw":"redacted"}}`),
		Type: result.Type, AnnotationStale: true,
	}, decoded(result))

	secret := object(t, "v1", "Secret", "data: {pw: YQ==}")
	require.Equal(t, "{}", string(decoded(calculate(t, secret, secret)).Patch), "an empty patch stays empty")
}

func TestTheJSONOfOtherKindsIsThatOfTheFields(t *testing.T) {
	unescaped := func(value any) string {
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		require.NoError(t, encoder.Encode(value))
		return out.String()
	}
	for reason, result := range map[string]*patch.PatchResult{
		"a change":                     calculate(t, deployment("web:1", 1), deployment("web:2", 1)),
		"the zero value":               {},
		"text that HTML would escape":  {Type: "<a&b>\u2028", Patch: []byte{}},
		"a mere reference to a Secret": {Current: []byte(`{"kind":"Gateway","spec":{"ref":{"kind":"Secret"}}}`)},
		"another group's Secret":       {Current: []byte(`{"apiVersion":"example.com/v1","kind":"Secret","spec":{"a":"b"}}`)},
	} {
		require.Equal(t, toJSON(t, fieldsOnly(*result)), toJSON(t, result), reason)
		require.Equal(t, unescaped(fieldsOnly(*result)), unescaped(*result), reason)
	}
	require.Equal(t, "null", toJSON(t, (*patch.PatchResult)(nil)))
}
