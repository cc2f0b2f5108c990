package server

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/objectmatcher/objectmatcher/integration/internal/kinds"
	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
)

// storable lists the stable kinds that a client can create and read back.
func (c *cluster) storable(t *testing.T) (all []string) {
	_, lists, err := discovery.NewDiscoveryClientForConfigOrDie(c.config).ServerGroupsAndResources()
	require.NoError(t, err)
	for _, list := range lists {
		for _, r := range list.APIResources {
			stable := kinds.IsStable(schema.FromAPIVersionAndKind(list.GroupVersion, "").Version)
			if stable && !strings.Contains(r.Name, "/") && slices.Contains(r.Verbs, "create") && slices.Contains(r.Verbs, "get") {
				all = append(all, list.GroupVersion+" "+r.Kind)
			}
		}
	}
	return all
}

func everyKind(t *testing.T, namespace string) []manifest.Object {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, private)
	require.NoError(t, err)
	authority := &x509.Certificate{SerialNumber: big.NewInt(1), IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(rand.Reader, authority, authority, public, private)
	require.NoError(t, err)
	text, err := os.ReadFile("testdata/kinds.yaml")
	require.NoError(t, err)
	objects, err := manifest.Reader{}.Parse("kinds.yaml", []byte(strings.NewReplacer(
		"NAMESPACE", namespace, "NUMBER", fmt.Sprint(1+names.Add(1)%200), "STUB", base64.StdEncoding.EncodeToString(request),
		"REQUEST", base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: request})),
		"CERTIFICATE", strconv.Quote(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))),
	).Replace(string(text))))
	require.NoError(t, err)
	return objects
}

func TestEveryKindIsQuiet(t *testing.T) {
	c := start(t)
	served := c.storable(t)
	t.Logf("the server stores %d stable kinds", len(served))
	for _, form := range forms {
		namespace := c.namespace(t)
		var covered []string
		for i, o := range everyKind(t, namespace) {
			covered = append(covered, o.APIVersion+" "+o.Kind)
			t.Run(o.APIVersion+"/"+o.Kind+"/"+form, func(t *testing.T) {
				u := o.Unstructured()
				u.SetNamespace(namespace)
				u.SetName(cmp.Or(o.Name, fmt.Sprint(namespace, "-", i)))
				desired, dryRun := inForm(t, form, u), dryRunIfRemote(u)
				live, err := c.createAnnotated(t, desired, dryRun...)
				require.NoError(t, err)
				requireQuiet(t, live, desired)
				requireNothingForeign(t, live, desired)
				if dryRun == nil {
					requireQuiet(t, c.read(t, desired), desired)
				}
			})
		}
		require.ElementsMatch(t, served, covered, "testdata/kinds.yaml must have one object of each kind")
	}
}
