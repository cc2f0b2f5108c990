package secret

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

func parse(t *testing.T, text string) jsondoc.Node {
	n, err := jsondoc.Parse([]byte(text))
	require.NoError(t, err)
	return n
}

func TestRedactShowsOnlyWhatIsKnownToBeHarmless(t *testing.T) {
	const harmless = `{"apiVersion":"v1","data":{"empty":""},"immutable":true,"kind":"Secret","type":"Opaque",
		"metadata":{"annotations":{"a":"b"},"finalizers":["ewok"],"labels":{"a":"ewok"},"name":"a","ownerReferences":[{"uid":"1"}],"uid":"2"}}`
	require.JSONEq(t, harmless, string(Redact(nil, parse(t, harmless)).Raw()))
	for _, text := range []string{
		`{"data":{"a":"hunter"}}`, `{"data":"hunter"}`, `{"stringData":{"a":12345}}`, `{"stringdata":{"a":"hunter"}}`, `{"binaryData":{"a":"hunter"}}`,
		`{"password":"hunter"}`, `{"spec":[{"a":["hunter"]}]}`, `{"type":{"a":"hunter"}}`, `{"metadata":{"stringData":{"a":"hunter"}}}`,
		`{"metadata":{"labels":{"stringData":{"a":"hunter"}}}}`, `{"metadata":{"annotations":{"copy":"{\"a\":\"hunter\"}"}}}`,
		`{"metadata":{"annotations":{"tool/last-applied":"a: hunter"}}}`,
	} {
		require.NotRegexp(t, "hunter|12345", string(Redact(nil, parse(t, text)).Raw()))
	}
}

func TestRefoldTakesBackUnfold(t *testing.T) {
	written := parse(t, `{"data":{"a":"MQ==","binary":"/w=="},"stringData":{"a":"wins","b":"2"}}`)
	folded := Fold(written)
	require.JSONEq(t, `{"data":{"a":"d2lucw==","b":"Mg==","binary":"/w=="}}`, string(folded.Raw()))
	unfolded := Unfold(folded, EncodedKeys(parse(t, `{"stringData":{"binary":"redacted"}}`), written))
	require.True(t, unfolded.Get("stringData").Equal(written.Get("stringData")))
	require.True(t, Refold(unfolded, unfolded).Equal(folded))
}
