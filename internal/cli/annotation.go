package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/patch"
)

func annotationFlag(cmd *cobra.Command, key *string) {
	cmd.Flags().StringVar(key, "annotation", patch.LastAppliedConfig, "the `key` of the last-applied annotation")
}

func (a *app) annotateCommand() *cobra.Command {
	var key string
	cmd := &cobra.Command{
		Use:   "annotate FILE...",
		Short: "Print the objects with their last-applied annotation",
		Long: "Print the objects with their last-applied annotation, ready to be created.\n" +
			"The output holds Secret values. The annotation does not.",
		Example: "  objectmatcher annotate manifests/ | kubectl create -f -",
	}
	annotationFlag(cmd, &key)
	output := formatFlag(cmd, "yaml", "json")
	return a.withObjects(cmd, func(objects []manifest.Object) error {
		comparer, err := compare.New(patch.WithAnnotator(patch.NewAnnotator(key)))
		if err != nil {
			return err
		}
		for i, o := range objects {
			u := o.Unstructured()
			if err := prepareForCreate(comparer, u); err != nil {
				return o.Errorf("%w", err)
			}
			if output.name == "json" {
				err = a.out.json(u.Object)
			} else {
				err = a.out.yamlDocument(u, i == 0)
			}
			if err != nil {
				return o.Errorf("%w", err)
			}
		}
		return nil
	})
}

// prepareForCreate annotates u, and drops the resourceVersion that a create must not have.
func prepareForCreate(comparer *compare.Comparer, u *unstructured.Unstructured) error {
	u.SetResourceVersion("")
	return comparer.Annotate(u, nil)
}

// yamlDocument prints u as YAML if that reads back exactly and is safe to show, and as JSON otherwise.
func (p *printer) yamlDocument(u *unstructured.Unstructured, first bool) error {
	exact, err := encode.Append(nil, u.Object, encode.Canonical)
	if err != nil {
		return err
	}
	text, err := toYAML(u.Object)
	if err == nil && !strings.ContainsFunc(text, isControl) {
		back, err := new(manifest.Reader).Parse("", []byte(text))
		if err == nil && len(back) == 1 && back[0].JSON.Is(string(exact)) {
			if !first {
				p.WriteString("---\n")
			}
			p.WriteString(text)
			return nil
		}
	}
	p.WriteString("---\n") // even when first, so that readers do not take the whole stream for JSON
	return p.json(u.Object)
}
