package cli

import (
	"github.com/spf13/cobra"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
)

func (a *app) canonicalCommand() *cobra.Command {
	return a.withObjects(&cobra.Command{
		Use:     "canonical FILE...",
		Short:   "Print each object as one line of canonical JSON",
		Long:    "Print each object as one line of canonical JSON. The output holds Secret values.",
		Example: "  objectmatcher canonical web.yaml",
	}, func(objects []manifest.Object) error {
		for _, o := range objects {
			if a.out.terminal {
				a.out.jsonText(o.JSON.Raw())
			} else { // a pipe or a file gets the exact bytes
				a.out.Write(o.JSON.Raw())
				a.out.WriteByte('\n')
			}
		}
		return nil
	})
}
