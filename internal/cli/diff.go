package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/manifest"
	"github.com/objectmatcher/objectmatcher/patch"
)

// objectName starts each entry of a JSON report.
type objectName struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func nameOf(o manifest.Object) objectName {
	return objectName{o.APIVersion, o.Kind, o.Namespace, o.Name}
}

// verdict is one entry of diff's report.
type verdict struct {
	objectName
	Action          string         `json:"action"`
	Changes         []patch.Change `json:"changes"`
	AnnotationStale bool           `json:"annotationStale"`

	title   string
	request func() ([]byte, error)
}

// The values of verdict.Action.
const (
	actionCreate = "create"
	actionPatch  = "patch"
	actionNone   = "none"
)

type diffFlags struct {
	ignore, crds   []string
	key, namespace string
	output         *format
}

func (a *app) diffCommand() *cobra.Command {
	var flags diffFlags
	cmd := &cobra.Command{
		Use:   "diff LIVE DESIRED",
		Short: "Tell whether a write would happen, and why",
		Long: `Tell whether each desired object needs a write, and why. Objects are paired by kind,
namespace and name. A desired object with no live one is a create.

The exit status is 0 when no write is needed, 1 when one is, and 2 after an error.
-o patch prints one line for each desired object: a JSON merge patch that is ready to
send, {} if there is nothing to do, or the object to create. It holds Secret values.`,
		Example: `  kubectl get deploy,svc -o yaml | objectmatcher diff - manifests/
  objectmatcher diff live.yaml desired.yaml --ignore spec.replicas -o json
  kubectl patch deploy web --type merge -p "$(objectmatcher diff live.yaml web.yaml -o patch)"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return usageError(cmd, errors.New("give two inputs, LIVE and DESIRED"))
			}
			return a.diff(args[0], args[1], flags)
		},
	}
	flags.output = formatFlag(cmd, "text", "json", "patch")
	cmd.Flags().StringArrayVar(&flags.ignore, "ignore", nil, "leave this `path` out of the comparison (repeatable)")
	cmd.Flags().StringArrayVar(&flags.crds, "crd", nil, "read list keys and defaults from the CRDs in this `file` (repeatable)")
	cmd.Flags().StringVarP(&flags.namespace, "namespace", "n", "", "the `namespace` of desired objects that leave it out")
	annotationFlag(cmd, &flags.key)
	return cmd
}

func (a *app) diff(liveName, desiredName string, flags diffFlags) error {
	maker, opts, err := a.makerFor(flags)
	if err != nil {
		return err
	}
	live, err := a.load(liveName)
	if err != nil {
		return err
	}
	desired, err := a.load(desiredName)
	if err != nil {
		return err
	}
	pairs, err := pairUp(live, desired, flags.namespace)
	if err != nil {
		return err
	}
	verdicts, writes := make([]verdict, len(pairs)), 0
	for i, p := range pairs {
		if verdicts[i], err = judge(maker, opts, p); err != nil {
			return err
		}
		if verdicts[i].Action != actionNone {
			writes, a.status = writes+1, exitDifferent
		}
	}
	switch flags.output.name {
	case "json":
		return a.out.json(map[string][]verdict{"objects": verdicts})
	case "patch":
		return a.out.requests(verdicts)
	default:
		a.out.verdicts(verdicts, writes)
		return nil
	}
}

func (a *app) makerFor(flags diffFlags) (_ *patch.PatchMaker, opts []patch.CalculateOption, _ error) {
	for _, path := range flags.ignore {
		if _, err := fieldpath.Parse(path); err != nil {
			return nil, nil, fmt.Errorf("--ignore: %w", err)
		}
	}
	if len(flags.ignore) > 0 {
		opts = append(opts, patch.IgnorePaths(flags.ignore...))
	}
	var crds []runtime.Object
	for _, name := range flags.crds {
		objects, err := a.load(name)
		if err != nil {
			return nil, nil, err
		}
		before := len(crds)
		for _, o := range objects {
			if o.Kind == "CustomResourceDefinition" {
				crds = append(crds, o.Unstructured())
			}
		}
		if len(crds) == before {
			return nil, nil, fmt.Errorf("--crd: %s holds no CustomResourceDefinition", name)
		}
	}
	maker, err := patch.New(patch.WithAnnotator(patch.NewAnnotator(flags.key)), patch.WithCRDs(crds...))
	return maker, opts, err
}

func judge(maker *patch.PatchMaker, opts []patch.CalculateOption, p pair) (verdict, error) {
	desired := p.desired.Unstructured()
	desired.SetNamespace(p.desired.Namespace)
	v := verdict{objectName: nameOf(p.desired), Action: actionCreate, Changes: []patch.Change{}, title: p.desired.String()}
	if p.live == nil {
		v.request = func() ([]byte, error) {
			if err := prepareForCreate(maker, desired); err != nil {
				return nil, err
			}
			return encode.Append(nil, desired, encode.Canonical)
		}
		return v, nil
	}
	result, err := maker.Calculate(p.live.Unstructured(), desired, opts...)
	if err != nil {
		return v, fmt.Errorf("%s against %s: %w", p.live.Source, p.desired.Source, err)
	}
	v.Action, v.request, v.AnnotationStale = actionPatch, result.Request, result.AnnotationStale
	if v.Changes = append(v.Changes, result.Changes()...); result.IsEmpty() {
		v.Action, v.request = actionNone, func() ([]byte, error) { return []byte("{}"), nil }
	}
	return v, nil
}

func (p *printer) requests(verdicts []verdict) error {
	for _, v := range verdicts {
		request, err := v.request()
		if err != nil {
			return err
		}
		p.jsonText(request)
	}
	return nil
}

func (p *printer) verdicts(verdicts []verdict, writes int) {
	for _, v := range verdicts {
		switch v.Action {
		case actionCreate:
			p.line(green, "%s: create", v.title)
		case actionPatch:
			p.line(bold, "%s: patch", v.title)
			p.changes(v.Changes)
		}
	}
	if writes == 0 {
		p.line(plain, "No write is needed (%d compared).", len(verdicts))
	} else {
		p.line(plain, "A write is needed for %d of %d.", writes, len(verdicts))
	}
}
