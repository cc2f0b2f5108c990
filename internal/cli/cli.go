// Package cli is the objectmatcher command.
package cli

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
	"github.com/objectmatcher/objectmatcher/internal/printable"
)

// The exit statuses, as diff(1) has them.
const (
	exitSame = iota
	exitDifferent
	exitTrouble
)

// app is the state of one run.
type app struct {
	stdin     io.Reader
	stdinUsed bool
	out       *printer
	stderr    io.Writer
	status    int
}

// Run runs the command and returns its exit status. A run that fails prints no partial output.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, out: newPrinter(stdout), stderr: stderr}
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...))
	root.SetOut(a.out)
	root.SetErr(stderr)
	cmd, err := root.ExecuteC()
	if err == nil {
		_, err = a.out.WriteTo(stdout)
	}
	if err != nil {
		a.complain(exitTrouble, withPipeHint(cmd, err))
	}
	return a.status
}

// complain reports a problem and raises the exit status.
func (a *app) complain(status int, err error) {
	message := printable.Escape(err.Error())
	_, _ = fmt.Fprintln(a.stderr, "objectmatcher:", message) // there is nowhere else to report to
	a.status = max(a.status, status)
}

func (a *app) warn(warning error) { a.complain(exitSame, fmt.Errorf("warning: %w", warning)) }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "objectmatcher",
		Short: "Tell whether Kubernetes objects need a write, and whether rollouts would redeploy",
		Long: `objectmatcher tells whether Kubernetes objects need a write, and whether rollouts
would redeploy. It never contacts a cluster.

Each input is a YAML or JSON file, a folder of them, or - for standard input, of at
most 200 MiB. The exit status is 2 after an error.`,
		Example: `  kubectl get deploy web -o yaml --show-managed-fields | objectmatcher diff - web.yaml
  kubectl get deploy,svc -o yaml --show-managed-fields | objectmatcher drift -
  kubectl get rollouts,rs,svc,deploy -A -o yaml | objectmatcher rollout -`,
		Version:            version(),
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true,
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(a.diffCommand(), a.driftCommand(), a.annotateCommand(), a.lastAppliedCommand(),
		a.canonicalCommand(), a.hashCommand(), a.rolloutCommand(),
		&cobra.Command{
			Use:   "version",
			Short: "Print the version",
			Args:  cobra.NoArgs,
			Run:   func(*cobra.Command, []string) { a.out.line(plain, "objectmatcher version %s", version()) },
		})
	return root
}

func version() string {
	own, api := "(devel)", "unknown"
	if info, ok := debug.ReadBuildInfo(); ok {
		if info.Main.Version != "" {
			own = info.Main.Version
		}
		if i := slices.IndexFunc(info.Deps, func(m *debug.Module) bool { return m.Path == "k8s.io/api" }); i >= 0 {
			api = info.Deps[i].Version
		}
	}
	return fmt.Sprintf("%s (%s, k8s.io/api %s)", own, runtime.Version(), api)
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// withObjects makes cmd take one or more inputs, and hands their objects to run.
func (a *app) withObjects(cmd *cobra.Command, run func([]manifest.Object) error) *cobra.Command {
	return a.withObjectsFrom(manifest.Reader{}, cmd, run)
}

func (a *app) withObjectsFrom(
	reader manifest.Reader, cmd *cobra.Command, run func([]manifest.Object) error,
) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageError(cmd, errors.New("give a file, a folder or -"))
		}
		objects, err := a.loadWith(reader, args...)
		if err != nil {
			return err
		}
		return run(objects)
	}
	return cmd
}

func (a *app) load(names ...string) ([]manifest.Object, error) {
	return a.loadWith(manifest.Reader{}, names...)
}

func (a *app) loadWith(reader manifest.Reader, names ...string) (all []manifest.Object, err error) {
	reader.Stdin, reader.Warn = a.stdin, a.warn
	for _, name := range names {
		if name == "-" && a.stdinUsed {
			return nil, errors.New("standard input can be read only once")
		}
		a.stdinUsed = a.stdinUsed || name == "-"
		objects, err := reader.Load(name)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// format is the value of -o.
type format struct {
	name    string
	choices []string
}

// formatFlag adds -o to cmd. The first choice is the default.
func formatFlag(cmd *cobra.Command, choices ...string) *format {
	f := &format{choices[0], choices}
	cmd.Flags().VarP(f, "output", "o", "output format: "+strings.Join(choices, ", "))
	completions := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("output", completions) // the flag exists
	return f
}

func (f *format) String() string { return f.name }
func (f *format) Type() string   { return "format" }

func (f *format) Set(name string) error {
	if !slices.Contains(f.choices, name) {
		return errors.New("choose one of " + strings.Join(f.choices, ", "))
	}
	f.name = name
	return nil
}
