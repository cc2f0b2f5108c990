package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/patch"
)

type diffFlags struct {
	ignore, exclusive, takeover, crds []string
	key, namespace                    string
	output                            *format
}

func (a *app) diffCommand() *cobra.Command {
	var flags diffFlags
	cmd := &cobra.Command{
		Use:   "diff LIVE DESIRED",
		Short: "Tell whether a write would happen, and why",
		Long: `Tell whether each desired object needs a write, and why. Objects are paired by kind,
namespace and name. A desired object with no live one is a create. LIVE may be empty.

The exit status is 0 when no write is needed, 1 when one is, and 2 after an error. An
object that cannot be compared is reported beside the others.
-o patch prints one line for each desired object: a JSON merge patch that is ready to
send, {} if there is nothing to do, or the object to create. It holds Secret values.`,
		Example: `  kubectl get deploy,svc -o yaml --show-managed-fields | objectmatcher diff - manifests/
  objectmatcher diff live.yaml desired.yaml --ignore spec.replicas -o json
  kubectl patch deploy web --type merge -p "$(objectmatcher diff live.yaml web.yaml -o patch)"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return usageError(cmd, errors.New("give two inputs, LIVE and DESIRED"))
			}
			return a.diff(args[0], args[1], flags)
		},
	}
	flags.addTo(cmd, "text", "json", "patch")
	cmd.Flags().StringArrayVar(&flags.takeover, "takeover", nil,
		"for an object without the annotation, count this field `manager`'s fields as last applied (repeatable)")
	cmd.Flags().StringVarP(&flags.namespace, "namespace", "n", "",
		"the `namespace` of desired objects that leave it out")
	return cmd
}

// addTo gives cmd the flags that diff and drift share.
func (f *diffFlags) addTo(cmd *cobra.Command, formats ...string) {
	f.output = formatFlag(cmd, formats...)
	cmd.Flags().StringArrayVar(&f.ignore, "ignore", nil, "leave this `path` out of the comparison (repeatable)")
	cmd.Flags().StringArrayVar(&f.crds, "crd", nil,
		"read list keys and defaults from the CRDs or the OpenAPI v3 document in this `file` (repeatable)")
	cmd.Flags().StringArrayVar(&f.exclusive, "exclusive", nil,
		"under this `path`, remove whatever desired does not set (repeatable)")
	annotationFlag(cmd, &f.key)
}

func (a *app) diff(liveName, desiredName string, flags diffFlags) error {
	j, err := a.judgeFor(flags)
	if err != nil {
		return err
	}
	live, err := a.load(liveName)
	if err != nil && !errors.Is(err, manifest.ErrEmpty) { // as kubectl get --ignore-not-found leaves it
		return err
	}
	desired, err := a.loadWith(manifest.Reader{NeedsObjects: true}, desiredName)
	if err != nil {
		return err
	}
	pairs, err := pairUp(live, desired, flags.namespace)
	if err != nil {
		return err
	}
	verdicts := make([]verdict, len(pairs))
	for i, p := range pairs {
		verdicts[i] = newVerdict(p.desired)
		a.settle(&verdicts[i], j.diff(&verdicts[i], p))
	}
	return a.out.report(verdicts, flags.output.name)
}

func (a *app) judgeFor(flags diffFlags) (j judge, err error) {
	for flag, paths := range map[string][]string{"--ignore": flags.ignore, "--exclusive": flags.exclusive} {
		for _, path := range paths {
			if _, err := fieldpath.Parse(path); err != nil {
				return j, fmt.Errorf("%s: %w", flag, err)
			}
		}
	}
	j.key, j.ignored, j.withRequests = flags.key, flags.ignore, flags.output.name == "patch"
	if len(flags.ignore) > 0 {
		j.filters = append(j.filters, patch.IgnorePaths(flags.ignore...))
	}
	opts := []patch.Option{
		patch.WithAnnotator(patch.NewAnnotator(flags.key)),
		patch.WithExclusivePaths(flags.exclusive...),
		patch.WithTakeover(flags.takeover...),
	}
	for _, name := range flags.crds {
		objects, err := a.loadWith(manifest.Reader{OpenAPI: true}, name)
		if err != nil {
			return j, err
		}
		before := len(opts)
		for _, o := range objects {
			switch o.Kind {
			case "CustomResourceDefinition":
				opts = append(opts, patch.WithCRDs(o.Unstructured()))
			case manifest.OpenAPIKind:
				opts = append(opts, patch.WithOpenAPI(o.JSON.Raw()))
			}
		}
		if len(opts) == before {
			return j, fmt.Errorf("--crd: %s holds no CustomResourceDefinition and no OpenAPI document", name)
		}
	}
	j.comparer, err = compare.New(opts...)
	return j, err
}
