package applytest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cluster is the API server as one call of Settle sees it.
type cluster struct {
	client dynamic.Interface
	// wasUsed is true once the reconciler has sent a request.
	wasUsed atomic.Bool

	// hasOwner is true if an object had the owner's key at the start, or a reference to an owner with that key.
	hasOwner bool

	// lock guards the fields below. It is held during each write, so that none is blamed for what another has changed.
	lock    sync.Mutex
	kinds   map[schema.GroupKind]servedKind
	scope   *scope
	journal journal
	// taken counts the changes that takeChanges has returned.
	taken int
	// idle has the controllers that have nothing to do until the next change.
	idle map[controller]bool
	// err says why a write could not be judged. The reconciler is told too, but it may ignore that.
	err error
}

type servedKind struct {
	resource     schema.GroupVersionResource
	isNamespaced bool
}

// connect learns which kinds and objects the server has.
func connect(ctx context.Context, config *rest.Config, owner client.ObjectKey) (*cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter, config.WarningHandler = -1, nil, rest.NoWarnings{}
	objects, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &cluster{
		client: objects, kinds: map[schema.GroupKind]servedKind{}, scope: newScope(), idle: map[controller]bool{},
		journal: newJournal(),
	}
	if err := c.findKinds(discovery.NewDiscoveryClientForConfigOrDie(config)); err != nil {
		return nil, fmt.Errorf("asking the server for its kinds: %w", err)
	}
	if err := c.findObjects(ctx, metadata.NewForConfigOrDie(config), owner); err != nil {
		return nil, err
	}
	c.scope.addArea(owner)
	return c, nil
}

func (c *cluster) findKinds(server discovery.DiscoveryInterface) error {
	lists, err := server.ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) { // envtest runs no aggregated server
		return err
	}
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists) {
		for _, served := range list.APIResources {
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, served.Kind)
			if resource := kind.GroupVersion().WithResource(served.Name); !isEvent(resource) {
				c.kinds[kind.GroupKind()] = servedKind{resource, served.Namespaced}
			}
		}
	}
	return nil
}

func (c *cluster) findObjects(ctx context.Context, server metadata.Interface, owner client.ObjectKey) error {
	for _, kind := range c.kinds {
		list, err := server.Resource(kind.resource).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) { // another test has just deleted its CRD
			continue
		}
		if err != nil {
			return fmt.Errorf("listing %s: %w", kind.resource.GroupResource(), err)
		}
		for _, item := range list.Items {
			c.hasOwner = c.hasOwner || client.ObjectKeyFromObject(&item) == owner
			var clusterScopedOwners []string
			for _, ref := range item.OwnerReferences {
				at, isValid := c.ownerAddress(&item, ref)
				c.hasOwner = c.hasOwner || at.ObjectKey == owner
				if isValid && at.Namespace == "" {
					clusterScopedOwners = append(clusterScopedOwners, at.Name)
				}
			}
			c.scope.existing[addressOf(kind.resource, &item)] = clusterScopedOwners
		}
	}
	return nil
}

func addressOf(resource schema.GroupVersionResource, obj client.Object) address {
	return address{resource, client.ObjectKeyFromObject(obj)}
}

// ownerAddress reports false for a reference that the garbage collector cannot follow.
func (c *cluster) ownerAddress(dependent client.Object, ref metav1.OwnerReference) (address, bool) {
	kind, isServed := c.kinds[schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()]
	at := address{kind.resource, client.ObjectKey{Name: ref.Name}}
	if kind.isNamespaced {
		at.Namespace = dependent.GetNamespace()
		return at, at.Namespace != ""
	}
	return at, isServed
}

// describe returns an object's kind and name.
func (c *cluster) describe(at address) string {
	name := at.resource.Resource
	for kind, served := range c.kinds {
		if served.resource.GroupResource() == at.resource.GroupResource() {
			name = kind.Kind
		}
	}
	return strings.TrimSpace(name + " " + displayName(at.ObjectKey))
}

func (c *cluster) objects(at address) dynamic.ResourceInterface {
	return c.client.Resource(at.resource).Namespace(at.Namespace)
}

// read returns nil if there is no such object.
func (c *cluster) read(ctx context.Context, at address) (object, error) {
	if at.Name == "" {
		return nil, nil
	}
	obj, err := c.objects(at).Get(ctx, at.Name, metav1.GetOptions{})
	if err != nil {
		return nil, ignoreRefusal(err)
	}
	return obj, nil
}

// ignoreRefusal drops an error which says that there is nothing to read. The reconciler gets its own answer.
func ignoreRefusal(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) || apierrors.IsBadRequest(err) {
		return nil
	}
	return err
}

// noteWrite takes in a write that the server has accepted. The caller holds the lock.
func (c *cluster) noteWrite(at address, w write, before, after object) {
	if after != nil {
		kind := after.GroupVersionKind().GroupKind()
		if _, isKnown := c.kinds[kind]; !isKnown { // the reconciler has installed its CRD
			c.kinds[kind] = servedKind{at.resource, at.Namespace != ""}
		}
	}
	played := len(c.scope.played)
	if at.Name != "" {
		c.scope.add(at)
	}
	c.journal.accepted(c.describe(at), w, before, after)
	if resourceVersion(before) != resourceVersion(after) || len(c.scope.played) > played {
		clear(c.idle)
	}
}

// takeChanges returns the changes since it was last called.
func (c *cluster) takeChanges() []note {
	c.lock.Lock()
	defer c.lock.Unlock()
	changes := slices.Clone(c.journal.changes[c.taken:])
	c.taken = len(c.journal.changes)
	return changes
}
