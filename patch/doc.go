// Package patch answers whether a Kubernetes object needs a write, and with what. Call
// [SetLastAppliedAnnotation] before creating an object, [CalculatePatch] before updating it,
// and send [PatchResult.Request] unless the result is empty.
//
// The result is empty when the object is as desired, server defaults and other writers'
// fields aside. Otherwise one write settles it, as a patch or as an Update with
// [PatchResult.Into]. No options are needed, for typed or unstructured objects.
//
// The API is a superset of the patch package of k8s-objectmatcher. Everything is
// safe for concurrent use, and only the Set methods and Into change an argument.
// [How the merge works] states the rules.
//
// [How the merge works]: https://github.com/objectmatcher/objectmatcher/blob/main/docs/merge.md
package patch
