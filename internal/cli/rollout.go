package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
	"github.com/objectmatcher/objectmatcher/patch"
)

// rolloutReport is one entry of rollout's report.
type rolloutReport struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Current   *string           `json:"current"`
	MatchedBy rollout.MatchedBy `json:"matchedBy"`
	Redeploy  bool              `json:"redeploy"`
	// Changes say how the template differs from that of the set Running.
	Running string         `json:"running,omitempty"`
	Changes []patch.Change `json:"changes,omitempty"`
	Twins   [][]string     `json:"twins"`
	Actions []actionReport `json:"actions"`
	Error   string         `json:"error,omitempty"`
}

type actionReport struct {
	ReplicaSet string       `json:"replicaSet"`
	Verb       rollout.Verb `json:"verb"`
	Replicas   *int32       `json:"replicas,omitempty"`
	Deadline   time.Time    `json:"deadline,omitzero"`
	Reason     string       `json:"reason"`
}

func (a *app) rolloutCommand() *cobra.Command {
	var at string
	cmd := &cobra.Command{
		Use:   "rollout FILE...",
		Short: "Tell whether rollouts would redeploy, and what to scale down",
		Long: `Report on every Argo Rollout in the input: which ReplicaSet runs its template, which
sets are twins, and what should be scaled down. Include the ReplicaSets, the Services,
Istio's DestinationRules and any workloads that rollouts refer to. The verdict is that
of a controller built on this library; Argo Rollouts' own may redeploy where it does not.

A rollout that cannot be judged is reported beside the others, and makes the exit status 2.`,
		Example: `  kubectl get rollouts,rs,svc,deploy -A -o yaml | objectmatcher rollout -
  objectmatcher rollout dump.yaml --now 2026-03-01T12:00:00Z -o json`,
	}
	cmd.Flags().StringVar(&at, "now", "", "plan for this RFC 3339 `time` instead of the present")
	output := formatFlag(cmd, "table", "json")
	return a.withObjects(cmd, func(objects []manifest.Object) error {
		now, err := time.Parse(time.RFC3339, cmp.Or(at, time.Now().Format(time.RFC3339)))
		if err != nil {
			return errors.New("--now needs a time such as 2026-03-01T12:00:00Z")
		}
		f := newFleet(objects)
		reports := make([]rolloutReport, len(f.rollouts))
		for i, o := range f.rollouts {
			reports[i] = rolloutReport{
				Namespace: o.Namespace, Name: o.Name, MatchedBy: rollout.ByNone,
				Twins: [][]string{}, Actions: []actionReport{},
			}
			if err := f.judge(&reports[i], o, now); err != nil {
				reports[i].Error = err.Error()
				a.complain(exitTrouble, fmt.Errorf("%s: %w", o.Source, err))
			}
			for _, name := range f.missingServices(o, reports[i].Namespace) {
				const problem = "its Service %s is not in the input, so the set that it selects is not protected"
				a.warn(o.Errorf(problem, name))
			}
		}
		if output.name == "json" {
			return a.out.json(map[string][]rolloutReport{"rollouts": reports})
		}
		a.out.rollouts(reports)
		return nil
	})
}

func (f *fleet) judge(report *rolloutReport, o manifest.Object, now time.Time) error {
	r, sets, err := f.read(o)
	if err != nil {
		return err
	}
	plan, err := rollout.PlanScaleDown(r, sets, now, f.referenced(o, r, sets)...)
	if err != nil {
		return err
	}
	match := rollout.FindNewReplicaSet(r, sets)
	report.Namespace, report.MatchedBy, report.Redeploy = r.Namespace, match.By, match.ReplicaSet == nil
	if match.ReplicaSet != nil {
		report.Current = &match.ReplicaSet.Name
	} else if set := running(r, sets); set != nil {
		report.Running, report.Changes = set.Name, rollout.TemplateChanges(r, set)
	}
	for _, group := range rollout.Twins(r, sets) {
		names := make([]string, len(group))
		for i, set := range group {
			names[i] = set.Name
		}
		report.Twins = append(report.Twins, names)
	}
	for _, action := range plan.Actions {
		entry := actionReport{
			ReplicaSet: action.ReplicaSet.Name, Verb: action.Verb, Deadline: action.Deadline, Reason: action.Reason,
		}
		if action.Verb == rollout.Scale {
			entry.Replicas = &action.Replicas
		}
		report.Actions = append(report.Actions, entry)
	}
	return nil
}

func (p *printer) rollouts(reports []rolloutReport) {
	if len(reports) == 0 {
		p.line(plain, "The input holds no Rollout.")
		return
	}
	rows := [][]string{{"NAMESPACE", "ROLLOUT", "CURRENT", "MATCHED BY", "REDEPLOY", "TWINS", "ACTIONS"}}
	for _, r := range reports {
		twins, actions := fmt.Sprint(len(r.Twins)), fmt.Sprint(len(r.Actions))
		row := []string{r.Namespace, r.Name, "-", string(r.MatchedBy), "yes", twins, actions}
		if r.Error != "" {
			row = []string{r.Namespace, r.Name, "-", "-", "error", "-", "-"}
		} else if r.Current != nil {
			row[2], row[4] = *r.Current, "no"
		}
		rows = append(rows, row)
	}
	p.table(rows)
	for _, r := range reports {
		if r.Error != "" || r.Running != "" || len(r.Twins)+len(r.Actions) > 0 {
			p.rolloutDetails(r)
		}
	}
}

func (p *printer) rolloutDetails(r rolloutReport) {
	p.line(plain, "")
	p.line(bold, "%s", path.Join(r.Namespace, r.Name))
	if r.Error != "" {
		p.line(red, "  %s", r.Error)
	}
	if r.Running != "" {
		p.line(plain, "  the template differs from that of %s:", r.Running)
		p.changes(r.Changes)
	}
	for _, group := range r.Twins {
		p.line(plain, "  twins: %s", strings.Join(group, ", "))
	}
	for _, a := range r.Actions {
		target := ""
		if a.Replicas != nil {
			target = fmt.Sprintf(" to %d", *a.Replicas)
		} else if !a.Deadline.IsZero() {
			target = " to " + a.Deadline.Format(time.RFC3339)
		}
		p.line(plain, "  %s %s%s: %s", a.Verb, a.ReplicaSet, target, a.Reason)
	}
}
