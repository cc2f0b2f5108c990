package server

import (
	"bytes"
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	logzap "sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/objectmatcher/objectmatcher/patch"
)

// This needs no server. It is here because the root module does not depend on zap.
func TestZapShowsNoSecretOfAPatchResult(t *testing.T) {
	type result = patch.PatchResult
	r, err := patch.CalculatePatch(
		&corev1.Secret{Data: map[string][]byte{"pw": []byte("hunter1")}}, &corev1.Secret{StringData: map[string]string{"pw": "hunter2"}})
	require.NoError(t, err)
	encoded := base64.StdEncoding.EncodeToString
	for _, held := range []any{r, *r, []result{*r}, []*result{r}, map[string]result{"a": *r}, map[string]*result{"a": r}} {
		for _, development := range []bool{false, true} {
			var out bytes.Buffer
			opts := []logzap.Opts{logzap.WriteTo(&out), logzap.UseDevMode(development)}
			logzap.New(opts...).Info("through zapr", "result", held)
			logzap.NewRaw(opts...).Info("plain", zap.Any("result", held))
			logzap.NewRaw(opts...).Sugar().Infow("sugared", "result", held)
			require.Equal(t, 3, bytes.Count(out.Bytes(), []byte(`"result":`)))
			require.Regexp(t, "redacted|"+encoded([]byte("redacted")), out.String())
			for _, leak := range []string{"hunter", "aHVudGVy", encoded(r.Patch), encoded(r.Current), encoded(r.Modified)} {
				require.NotContains(t, out.String(), leak, "%T", held)
			}
		}
	}
}
