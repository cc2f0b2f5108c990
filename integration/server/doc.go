// Package server holds the tests that ask a real kube-apiserver. They share one
// package because linking the server is slow.
package server
