module github.com/objectmatcher/objectmatcher/compat

go 1.24

// The library is left out on purpose, so do not run `go mod tidy` here. A user's own `go mod tidy` then adds its
// latest version, where a version named here would fall behind with each fix. In the checkout, go.work supplies it.
