# The root module is left out on purpose. Its go.mod sets the minimum versions of all who use the library.
version: 2
updates:
- package-ecosystem: gomod
  directory: /integration
  schedule:
    interval: monthly
  groups:
    integration:
      patterns: ["*"]
  ignore: # these move together, with a new Kubernetes release; see CONTRIBUTING.md
  - dependency-name: k8s.io/*
  - dependency-name: sigs.k8s.io/controller-runtime
- package-ecosystem: github-actions
  directory: /
  schedule:
    interval: monthly
