package decide

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// This file is about what the server allocates for a Service. A successor asks for the same
// again, since clients and firewalls know the old cluster IP and the old node ports.

// withFewerAllocations returns what to try if the server refuses a Service with all that the old one was allocated:
// the Service without its addresses, without its node ports, and without both. What desired names always stays.
func withFewerAllocations(service, desired jsondoc.Node) (fallbacks []jsondoc.Node) {
	spec, wanted := service.Get("spec"), desired.Get("spec")
	addresses := unnamedMembers(spec, wanted, "clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy")
	ports := unnamedMembers(spec, wanted, "healthCheckNodePort")
	for port := range spec.Get("ports").Children {
		nodePort := port.Get("nodePort")
		asksForIt := func(wantedPort jsondoc.Node) bool { return wantedPort.Get("nodePort").Equal(nodePort) }
		if nodePort.Exists() && !slices.ContainsFunc(wanted.Get("ports").Items(), asksForIt) {
			ports[nodePort] = true
		}
	}
	both := maps.Clone(addresses)
	maps.Copy(both, ports)
	for _, leftOut := range []map[jsondoc.Node]bool{addresses, ports, both} {
		fallback := without(service, leftOut)
		if !fallback.Equal(service) && !slices.ContainsFunc(fallbacks, fallback.Equal) {
			fallbacks = append(fallbacks, fallback)
		}
	}
	return fallbacks
}

// unnamedMembers returns the members of spec with these keys for which wanted has no value.
func unnamedMembers(spec, wanted jsondoc.Node, keys ...string) map[jsondoc.Node]bool {
	members := map[jsondoc.Node]bool{}
	for _, key := range keys {
		if named := wanted.Get(key); named.IsBlank() || named.IsEmpty() {
			members[spec.Get(key)] = true
		}
	}
	return members
}

// saysHealthCheckPortIsTaken knows the one refusal of an allocation that the server gives as an internal error.
func saysHealthCheckPortIsTaken(err error) bool {
	return apierrors.IsInternalError(err) && strings.Contains(err.Error(), "allocate requested HealthCheck NodePort")
}

// checkAddresses fails if a Service's new spec pins an address that the old one does not hold.
func checkAddresses(old, spec jsondoc.Node) error {
	addresses := func(spec jsondoc.Node) []jsondoc.Node {
		return append(spec.Get("clusterIPs").Items(), spec.Get("clusterIP"))
	}
	for _, address := range addresses(spec) {
		if !address.IsBlank() && !address.Is(`"None"`) && !slices.ContainsFunc(addresses(old), address.Equal) {
			return fmt.Errorf("a dry run does not show whether the cluster IP %s is free", address.Text())
		}
	}
	return nil
}

// WithoutNodePortsOf leaves out of a new Service the node ports that the old one still holds.
func WithoutNodePortsOf(old, service jsondoc.Node) jsondoc.Node {
	taken := []jsondoc.Node{old.At("spec", "healthCheckNodePort")}
	for port := range old.At("spec", "ports").Children {
		taken = append(taken, port.Get("nodePort"))
	}
	var paths []fieldpath.Path
	for _, port := range taken {
		if port.Kind() != jsondoc.Number {
			continue
		}
		paths = append(paths, fieldpath.MustParse("spec.ports[nodePort="+port.Text()+"].nodePort"))
		if service.At("spec", "healthCheckNodePort").Equal(port) {
			paths = append(paths, fieldpath.Member("spec", "healthCheckNodePort"))
		}
	}
	var w jsondoc.Writer
	fieldpath.Remove(&w, service, paths...)
	return jsondoc.MustParse(w.Buf)
}
