package hash

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
)

// Config returns a digest of the kind, name and data of ConfigMaps and Secrets, typed or
// unstructured, in any order. Put it in an annotation of a pod template, and the pods restart
// when their configuration changes. Labels and annotations do not count. The algorithm is frozen for good.
//
// Pass each Secret as it is stored, as in apply.Result.Object. Its part is keyed with its UID,
// so that someone who may read pods but not Secrets cannot test a guess at a password. Any other
// kind, and a nil object, is an error.
func Config(objects ...runtime.Object) (string, error) {
	parts := make([][]byte, len(objects))
	for i, obj := range objects {
		var err error
		parts[i], err = configPart(obj)
		if err != nil {
			return "", fmt.Errorf("hash.Config: argument %d: %w", i+1, err)
		}
	}
	slices.SortFunc(parts, bytes.Compare)
	sum := sha256.Sum256(bytes.Join(parts, nil))
	return hex.EncodeToString(sum[:]), nil
}

func configPart(obj runtime.Object) ([]byte, error) {
	if gotype.IsNil(obj) {
		return nil, errors.New("the object is nil")
	}
	switch obj := obj.(type) {
	case *corev1.ConfigMap:
		return digestData("", "ConfigMap", obj.Name, obj.BinaryData, obj.Data), nil
	case *corev1.Secret:
		return digestData(obj.UID, "Secret", obj.Name, obj.Data, obj.StringData), nil
	case runtime.Unstructured:
		typed, err := asTyped(obj)
		if err != nil {
			return nil, err
		}
		return configPart(typed)
	default:
		return nil, fmt.Errorf("a %T is neither a ConfigMap nor a Secret", obj)
	}
}

func asTyped(u runtime.Unstructured) (runtime.Object, error) {
	gvk := u.GetObjectKind().GroupVersionKind()
	typed := map[string]runtime.Object{"ConfigMap": new(corev1.ConfigMap), "Secret": new(corev1.Secret)}[gvk.Kind]
	if typed == nil || gvk.Group != "" {
		return nil, fmt.Errorf("kind %q is neither ConfigMap nor Secret", gvk.GroupKind())
	}
	text, err := encode.Append(nil, u, encode.Object)
	if err == nil && utiljson.Unmarshal(text, typed) != nil { // whose error may quote a value
		err = fmt.Errorf("it is not a valid %s", gvk.Kind)
	}
	return typed, err
}

// digestData is the part of one object, as docs/formats.md defines it. It must never change.
func digestData(key types.UID, kind, name string, binaryData map[string][]byte, text map[string]string) []byte {
	data := map[string]string{}
	for k, value := range binaryData {
		data[k] = string(value)
	}
	maps.Copy(data, text) // a Secret's stringData wins, as on the server
	mac := hmac.New(sha256.New, []byte(key))
	write := func(s string) { mac.Write(append(binary.BigEndian.AppendUint64(nil, uint64(len(s))), s...)) }
	write(kind)
	write(name)
	for _, k := range slices.Sorted(maps.Keys(data)) {
		write(k)
		write(data[k])
	}
	return mac.Sum(nil)
}
