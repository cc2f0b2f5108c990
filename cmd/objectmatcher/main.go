// Command objectmatcher tells from a shell whether Kubernetes objects need a write,
// and whether rollouts would redeploy. It reads files and never contacts a cluster.
package main

import (
	"os"

	"github.com/objectmatcher/objectmatcher/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
