// Package oracle holds the tests that use Kubernetes' own source as the judge:
// its types, its defaulting and its pod-template hash.
package oracle
