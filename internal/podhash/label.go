// Package podhash computes the labels that name a pod template's ReplicaSet.
package podhash

import (
	"crypto/sha256"
	"encoding/binary"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/dump"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Digest is the SHA-256 of a value's by-value form.
type Digest [sha256.Size]byte

// DigestOf returns the digest of v.
func DigestOf(v any) (_ Digest, err error) {
	arena := jsondoc.NewArena()
	defer arena.Release()
	w := arena.Writer()
	w.Buf, err = encode.Append(w.Buf, v, encode.ByValue)
	return sha256.Sum256(w.Buf), err
}

// TemplateDigest returns the digest of t. A template with no JSON form, which no
// server would accept, gets the digest of its struct dump, so that it is still told from others.
func TemplateDigest(t *corev1.PodTemplateSpec) Digest {
	digest, err := DigestOf(OrEmpty(t))
	if err != nil {
		return sha256.Sum256([]byte(dump.ForHash(t)))
	}
	return digest
}

// OrEmpty reads a nil template as an empty one.
func OrEmpty(t *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	if t == nil {
		return new(corev1.PodTemplateSpec)
	}
	return t
}

// Label returns the pod-template hash for a template's digest. This is hash
// format 1 in docs/formats.md, and must never change.
func (d Digest) Label(collisionCount *int32) string {
	const alphabet, letters = "bcdfghjklmnpqrstvwxz2456789", 20
	if collisionCount != nil && *collisionCount != 0 {
		d = sha256.Sum256(binary.BigEndian.AppendUint32(d[:], uint32(*collisionCount)))
	}
	n := binary.BigEndian.Uint64(d[:])
	var label [10]byte
	for i, base := 0, uint64(letters); i < len(label); i, base = i+1, uint64(len(alphabet)) {
		label[i], n = alphabet[n%base], n/base
	}
	return string(label[:])
}
