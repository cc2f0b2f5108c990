// Package hash gives digests that survive upgrades of Go and of k8s.io/api. Use [Sum] for any value,
// [ComputePodTemplateHash] for a ReplicaSet's label, and [Config] to restart pods when their
// ConfigMaps or Secrets change.
//
// It also recomputes the pod-template hashes that other controllers have written.
// No function changes its argument. A nil template counts as an empty one.
package hash

import (
	"encoding/hex"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/objectmatcher/objectmatcher/internal/podhash"
)

// Sum returns the SHA-256 of canonical.MarshalByValue(v) in hexadecimal, or that function's error.
func Sum(v any) (string, error) {
	digest, err := podhash.DigestOf(v)
	if err != nil {
		return "", fmt.Errorf("hash: %w", err)
	}
	return hex.EncodeToString(digest[:]), nil
}

// Label returns a short hash of any value, fit for a name or a label, or Sum's error. It has
// the format of ComputePodTemplateHash, and for a pod template the same result.
func Label(v any, collisionCount *int32) (string, error) {
	digest, err := podhash.DigestOf(v)
	if err != nil {
		return "", fmt.Errorf("hash: %w", err)
	}
	return digest.Label(collisionCount), nil
}

// ComputePodTemplateHash returns the label for the ReplicaSet that runs t. The
// algorithm is frozen for good.
//
// The label is 10 characters of Kubernetes' vowel-free alphabet, starts with a
// letter, and carries 47 bits of Sum(t). Equal quantities hash alike however they
// are spelled. No defaults are applied, since those change between releases. A nil
// collision count equals 0.
func ComputePodTemplateHash(t *corev1.PodTemplateSpec, collisionCount *int32) string {
	return podhash.TemplateDigest(t).Label(collisionCount)
}

// DeploymentHash equals the Deployment controller's ComputeHash at the linked
// version of k8s.io/api. It changes whenever a pod template gains a field, so use it
// to recognise labels, not to make them. A nil collision count differs from 0.
func DeploymentHash(t *corev1.PodTemplateSpec, collisionCount *int32) string {
	return podhash.Deployment(t, collisionCount)
}

// LegacyJSONHashes returns the labels that Argo Rollouts 1.8 and 1.9 give t,
// whichever k8s.io/api is linked. They differ only in "creationTimestamp":null. A
// nil collision count differs from 0. Both are empty if t has no JSON form.
func LegacyJSONHashes(t *corev1.PodTemplateSpec, collisionCount *int32) (beforeOmitzero, afterOmitzero string) {
	return podhash.JSON(t, collisionCount)
}
