package cli

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/utils/ptr"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
	"github.com/objectmatcher/objectmatcher/internal/podhash"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
)

// hashes is one entry of hash's report.
type hashes struct {
	objectName
	Digest          string `json:"digest"`
	PodTemplateHash string `json:"podTemplateHash,omitempty"`
	// The older hashes need Go types, so they are left out when there are UnknownFields.
	DeploymentHash     string   `json:"deploymentHash,omitempty"`
	JSONBeforeOmitzero string   `json:"jsonBeforeOmitzero,omitempty"`
	JSONAfterOmitzero  string   `json:"jsonAfterOmitzero,omitempty"`
	UnknownFields      []string `json:"unknownFields,omitempty"`
}

func (a *app) hashCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hash FILE...",
		Short: "Print each object's digest and pod-template hashes",
		Long: `Print the SHA-256 of each object's canonical JSON. For a workload or a rollout, also
print its pod-template hash and the labels that older algorithms give, all with the
object's status.collisionCount. A short password can be guessed from a Secret's digest,
so only -o json has that.`,
		Example: "  objectmatcher hash rollout.yaml -o json",
	}
	output := formatFlag(cmd, "text", "json")
	return a.withObjects(cmd, func(objects []manifest.Object) error {
		index, report := indexByIdentity(objects), make([]hashes, len(objects))
		for i, o := range objects {
			var err error
			report[i], err = hashesOf(o, index)
			if err != nil {
				return o.Errorf("%w", err)
			}
			if output.name == "text" {
				a.out.hashes(o, report[i])
			}
		}
		if output.name == "json" {
			return a.out.json(map[string][]hashes{"objects": report})
		}
		return nil
	})
}

func hashesOf(o manifest.Object, index map[identity]manifest.Object) (hashes, error) {
	digest := sha256.Sum256(o.JSON.Raw())
	h := hashes{objectName: nameOf(o), Digest: hex.EncodeToString(digest[:])}
	if _, isWorkload := podtemplate.WorkloadOf(o.JSON); !isWorkload {
		return h, nil
	}
	source, found := templateSource(o, index)
	if !found {
		return h, errors.New("the workload that spec.workloadRef names is not in the input")
	}
	template := podtemplate.In(source.JSON)
	if !template.Exists() {
		return h, errors.New("it has no pod template")
	}
	typed, unknown, err := podtemplate.Decode(template)
	if err != nil {
		return h, fmt.Errorf("template: %w", err)
	}
	var count *int32
	if text := o.JSON.Get("status").Get("collisionCount"); text.Exists() {
		n, err := strconv.ParseInt(text.Text(), 10, 32)
		if err != nil {
			return h, fmt.Errorf("status.collisionCount: %w", err)
		}
		count = ptr.To(int32(n))
	}
	if len(unknown) > 0 {
		h.PodTemplateHash = podhash.Digest(sha256.Sum256(podtemplate.ByValue(template))).Label(count)
		h.UnknownFields = podtemplate.Paths(unknown)
		return h, nil
	}
	h.PodTemplateHash, h.DeploymentHash = hash.ComputePodTemplateHash(typed, count), hash.DeploymentHash(typed, count)
	h.JSONBeforeOmitzero, h.JSONAfterOmitzero = hash.LegacyJSONHashes(typed, count)
	return h, nil
}

func (p *printer) hashes(o manifest.Object, h hashes) {
	p.line(bold, "%s", o)
	if o.IsSecret() {
		h.Digest = "(withheld for a Secret)"
	}
	if workload, _ := podtemplate.WorkloadOf(o.JSON); !workload.CarriesDeploymentHash {
		h.DeploymentHash = ""
	}
	for _, row := range [][2]string{
		{"digest", h.Digest},
		{"pod-template hash", h.PodTemplateHash},
		{"Argo Rollouts 1.8", h.JSONBeforeOmitzero},
		{"Argo Rollouts 1.9", h.JSONAfterOmitzero},
		{"Deployment hash", h.DeploymentHash},
	} {
		if row[1] != "" {
			p.line(plain, "  %-18s %s", row[0], row[1])
		}
	}
	if len(h.UnknownFields) > 0 {
		p.line(plain, "  no older hashes: this build's Go types lack %s", strings.Join(h.UnknownFields, ", "))
	}
}
