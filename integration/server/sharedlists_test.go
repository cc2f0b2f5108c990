package server

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/openapi"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

const sharedPorts = `properties: {ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [port, protocol],
	items: {type: object, required: [port], properties: {port: {type: integer}, protocol: {type: string, default: TCP}, weight: {type: integer}}}}}`

// unavailable is an OpenAPI endpoint that is down.
type unavailable struct{}

func (unavailable) Paths() (map[string]openapi.GroupVersion, error) {
	return nil, errors.New("the server is currently unable to handle the request")
}

// Another writer keeps adding UDP ports, while we want random TCP ports with the same numbers, and never have the schema.
func TestSharedListsWithoutASchema(t *testing.T) {
	c, random := start(t), rand.New(rand.NewPCG(1, 1))
	id := c.namespace(t)
	c.setUp(t, gadgets(t, id, sharedPorts))
	applier, err := apply.NewWithConfig(c.Client, apply.Config{OpenAPI: unavailable{}})
	require.NoError(t, err)
	theirs := map[int]any{}
	for range 50 {
		var items []string
		var want []any
		for _, port := range random.Perm(6)[:1+random.IntN(4)] {
			// A new item that left its protocol out would match their UDP port.
			protocol, weight := "protocol: TCP", random.IntN(2)
			if theirs[port] == nil && random.IntN(2) == 0 {
				protocol = ""
			}
			items = append(items, fmt.Sprintf("{port: %d, weight: %d, %s}", port, weight, protocol))
			want = append(want, plain(map[string]any{"port": port, "protocol": "TCP", "weight": weight}))
		}
		desired := gadget(t, id, "ports: ["+strings.Join(items, ", ")+"]")
		result, err := applier.Apply(ctx, desired)
		require.NoError(t, err)
		require.Empty(t, result.Overridden)
		require.ElementsMatch(t, slices.AppendSeq(want, maps.Values(theirs)), at(result.Object, "/spec/ports"))

		if port := random.IntN(24); port < 6 && theirs[port] == nil {
			theirs[port] = plain(map[string]any{"port": port, "protocol": "UDP"})
			c.edit(t, desired, "add", "/spec/ports/0", fmt.Sprintf(`{"port":%d,"protocol":"UDP"}`, port))
		}
		requireQuiet(t, c.read(t, desired), desired)
	}
	require.Greater(t, len(theirs), 2)
}
