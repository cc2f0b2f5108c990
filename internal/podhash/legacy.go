package podhash

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/dump"
	"k8s.io/apimachinery/pkg/util/rand"
)

// fnv is the state of a 32-bit FNV-1a hash.
type fnv uint32

const (
	fnvStart fnv = 2166136261
	fnvPrime fnv = 16777619
)

func add[T string | []byte](h fnv, text T) fnv {
	for i := range len(text) {
		h = (h ^ fnv(text[i])) * fnvPrime
	}
	return h
}

// label finishes a hash as the Deployment controller and Argo Rollouts do.
func (h fnv) label(collisionCount *int32) string {
	if collisionCount != nil {
		h = add(h, binary.LittleEndian.AppendUint64(nil, uint64(uint32(*collisionCount))))
	}
	return rand.SafeEncodeString(strconv.FormatUint(uint64(h), 10))
}

// MayBeLegacy reports whether label could come from Deployment or JSON, which
// spell a 32-bit decimal number in ten characters of their own.
func MayBeLegacy(label string) bool {
	return label != "" && len(label) <= 10 && strings.Trim(label, "456789bcdf") == ""
}

// Deployment returns the Deployment controller's label, from the linked apimachinery's own dump.
func Deployment(t *corev1.PodTemplateSpec, collisionCount *int32) string {
	return add(fnvStart, dump.ForHash(*OrEmpty(t))).label(collisionCount)
}

// An unset creation time is marshalled as null by some library versions and left
// out by others. Every version writes this stand-in, and in the right place.
var standIn = metav1.NewTime(time.Date(1, 2, 3, 4, 5, 6, 0, time.UTC))

const standInMember = `"creationTimestamp":"0001-02-03T04:05:06Z"`

// JSON returns Argo Rollouts' labels with and without "creationTimestamp":null.
// Both are empty for a template that has no JSON form.
func JSON(t *corev1.PodTemplateSpec, collisionCount *int32) (withNull, withoutNull string) {
	text, err := json.Marshal(withStandIns(OrEmpty(t)))
	if err != nil {
		return "", ""
	}
	with, without := fnvStart, fnvStart
	for {
		before, after, found := bytes.Cut(text, []byte(standInMember))
		if !found {
			for _, c := range text { // two chains in one loop take the time of one
				with, without = (with^fnv(c))*fnvPrime, (without^fnv(c))*fnvPrime
			}
			return with.label(collisionCount), without.label(collisionCount)
		}
		with = add(add(with, before), `"creationTimestamp":null`)
		if after[0] == ',' {
			with, after = add(with, ","), after[1:]
		} else {
			before = bytes.TrimSuffix(before, []byte(","))
		}
		without, text = add(without, before), after
	}
}

func withStandIns(original *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	mark := func(meta *metav1.ObjectMeta) {
		if meta.CreationTimestamp.IsZero() {
			meta.CreationTimestamp = standIn
		}
	}
	hasClaim := func(v corev1.Volume) bool { return v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil }
	t := *original
	mark(&t.ObjectMeta)
	if slices.ContainsFunc(t.Spec.Volumes, hasClaim) {
		t.Spec.Volumes = slices.Clone(t.Spec.Volumes)
		for i, volume := range t.Spec.Volumes {
			if hasClaim(volume) {
				t.Spec.Volumes[i].Ephemeral = volume.Ephemeral.DeepCopy()
				mark(&t.Spec.Volumes[i].Ephemeral.VolumeClaimTemplate.ObjectMeta)
			}
		}
	}
	return &t
}
