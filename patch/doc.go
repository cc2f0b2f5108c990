// Package patch answers whether a Kubernetes object needs a write, and with what.
//
// Call [SetLastAppliedAnnotation] before creating an object and [CalculatePatch]
// before updating it. The result is empty when the object is as desired, server
// defaults and other writers' fields aside. Otherwise [PatchResult.Request] and
// [PatchResult.Into] give one write that settles it. No options are needed, for
// typed or unstructured objects.
//
// The API is a superset of the patch package of k8s-objectmatcher. Everything is
// safe for concurrent use, and only the Set methods and Into change an argument.
// [How the merge works] states the rules.
//
// [How the merge works]: https://github.com/objectmatcher/objectmatcher/blob/main/docs/merge.md
package patch
