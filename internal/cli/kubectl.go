package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
)

// resourceWord matches what kubectl get takes, such as deploy, deploy,svc or deployment.apps/web.
var resourceWord = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9.,-]*(/[A-Za-z0-9.:-]+)?$`)

// withPipeHint adds the kubectl pipe to the error of a command that was given resources in place of its live input.
func withPipeHint(cmd *cobra.Command, err error) error {
	if !slices.Contains([]string{"diff", "drift", "last-applied"}, cmd.Name()) {
		return err
	}
	args := cmd.Flags().Args()
	count := 0
	for count < len(args) && namesAResource(args[count]) {
		count++
	}
	if count == 0 {
		return err
	}
	resources := strings.Join(args[:count], " ")
	piped := strings.Join(slices.Concat([]string{cmd.CommandPath(), "-"}, args[count:]), " ")
	return fmt.Errorf("%w. The command reads only files; for objects in a cluster, run: "+
		"kubectl get %s -o yaml --show-managed-fields | %s", err, resources, piped)
}

// namesAResource is false for what is more likely a mistyped file: it is named like one, or its folder exists.
func namesAResource(arg string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(arg), "/")
	_, err := os.Stat(first)
	return errors.Is(err, fs.ErrNotExist) && resourceWord.MatchString(arg) && !manifest.HasExtension(arg)
}
