package store

import (
	"context"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// indexName is our index in a cache. It files a claim under its name less the ordinal, and all else under its
// controller's UID.
const indexName = "objectmatcher/owner"

// informer stands for one of a cache's informers. A kind has one for each of its Go types.
type informer struct {
	kind   schema.GroupVersionKind
	goType reflect.Type
}

func (s *Store) informerOf(like client.Object) (informer, error) {
	kind, err := s.client.GroupVersionKindFor(like)
	return informer{kind, reflect.TypeOf(like)}, err
}

// Index adds our index to a cache for the objects of like's kind and Go type, unless the cluster does not serve them.
func (s *Store) Index(ctx context.Context, indexer client.FieldIndexer, like client.Object) error {
	id, err := s.informerOf(like)
	if err != nil {
		return err
	}
	keys := controllerKey
	if id.kind.GroupKind() == kinds.Claim {
		keys = claimKey
	}
	err = indexer.IndexField(ctx, like, indexName, keys)
	switch {
	case meta.IsNoMatchError(err):
		return nil
	case err != nil && !strings.Contains(err.Error(), "indexer conflict"): // another Applier has added the index
		return err
	}
	s.indexed.Store(id, true)
	return nil
}

func controllerKey(obj client.Object) []string {
	if ref := metav1.GetControllerOfNoCopy(obj); ref != nil {
		return []string{string(ref.UID)}
	}
	return nil
}

func claimKey(claim client.Object) []string {
	if dash := strings.LastIndexByte(claim.GetName(), '-'); dash > 0 {
		return []string{claim.GetName()[:dash]}
	}
	return nil
}

// ChildrenOf returns copies of the cached objects that could have a reference to an owner, and that match. It may leave
// out what the owner does not control, and what lacks the labels, which may be nil. Like must not be a claim.
func (s *Store) ChildrenOf(
	ctx context.Context, owner metav1.Object, like client.Object, labels map[string]string, matches Matcher,
) (found []client.Object, err error) {
	err = s.inServedVersion(like, func(kind schema.GroupVersionKind, like client.Object) error {
		namespaced, err := s.IsNamespaced(kind, AssumeNamespaced)
		if err == nil && (namespaced || owner.GetNamespace() == "") {
			found, err = s.lookUp(ctx, like, owner.GetNamespace(), []string{string(owner.GetUID())}, labels, matches)
		}
		return err
	})
	return found, err
}

// ClaimsOf is ChildrenOf for the claims in a set's namespace. It may leave out any not named TEMPLATE-SET-ORDINAL.
func (s *Store) ClaimsOf(ctx context.Context, set *appsv1.StatefulSet, matches Matcher) ([]client.Object, error) {
	var keys []string
	for _, template := range set.Spec.VolumeClaimTemplates {
		keys = append(keys, template.Name+"-"+set.Name)
	}
	slices.Sort(keys)
	return s.lookUp(ctx, new(corev1.PersistentVolumeClaim), set.Namespace, slices.Compact(keys), nil, matches)
}

// lookUp lists what the cache's index has under keys. Where there is no index, it lists all that has the labels.
func (s *Store) lookUp(
	ctx context.Context, like client.Object, namespace string, keys []string, labels map[string]string, matches Matcher,
) (found []client.Object, _ error) {
	id, err := s.informerOf(like)
	if err != nil || s.IsUnserved(id.kind) {
		return nil, err
	}
	labelled := []client.ListOption{client.InNamespace(namespace), client.MatchingLabels(labels)}
	answered, err := s.tryCache(ctx, id.kind, func(ctx context.Context) (err error) {
		_, isIndexed := s.indexed.Load(id)
		if isIndexed {
			found, err = s.listByIndex(ctx, id.kind, like, namespace, keys, matches)
			if err == nil {
				return nil
			}
		}
		found, err = s.list(ctx, s.client, id.kind, like, matches, labelled)
		// If only the lookup by index has failed, the client reads this kind from the server, which has no such field.
		if isIndexed && err == nil {
			s.indexed.Delete(id)
		}
		return err
	})
	if !answered {
		return s.list(ctx, s.reader, id.kind, like, matches, labelled)
	}
	return found, err
}

func (s *Store) listByIndex(
	ctx context.Context, kind schema.GroupVersionKind, like client.Object,
	namespace string, keys []string, matches Matcher,
) (all []client.Object, _ error) {
	for _, key := range keys {
		byKey := &client.ListOptions{Namespace: namespace, FieldSelector: fields.OneTermEqualSelector(indexName, key)}
		found, err := s.list(ctx, s.client, kind, like, matches, []client.ListOption{byKey})
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}
