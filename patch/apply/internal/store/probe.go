package store

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Options are the options of a write that matter to us.
type Options struct {
	DryRun       bool
	FieldManager string
}

// PatchOptions is what the client's options for Patch and for Apply have in common.
type PatchOptions interface{ AsPatchOptions() *metav1.PatchOptions }

// OptionsOf reads the options of a Patch or an Apply.
func OptionsOf(options PatchOptions) Options {
	wire := options.AsPatchOptions()
	return Options{DryRun: len(wire.DryRun) > 0, FieldManager: wire.FieldManager}
}

// Probe is a write option that sets nothing. A client cannot be asked whether a wrapper around it makes
// every write a dry run, or names a field manager. So a probe goes along with the write, holds on to
// the options that the client collects, and reads them once the write has returned.
type Probe struct{ read func() Options }

// WasSent reports whether the write got as far as a client that reads its options.
func (p *Probe) WasSent() bool { return p.read != nil }

// Sent returns the options that the write was sent with, or the zero Options if it was not sent.
func (p *Probe) Sent() Options {
	if !p.WasSent() {
		return Options{}
	}
	return p.read()
}

// ApplyToCreate implements client.CreateOption.
func (p *Probe) ApplyToCreate(o *client.CreateOptions) { p.watchDryRun(&o.DryRun) }

// ApplyToUpdate implements client.UpdateOption.
func (p *Probe) ApplyToUpdate(o *client.UpdateOptions) { p.watchDryRun(&o.DryRun) }

// ApplyToDelete implements client.DeleteOption.
func (p *Probe) ApplyToDelete(o *client.DeleteOptions) { p.watchDryRun(&o.DryRun) }

// ApplyToPatch implements client.PatchOption.
func (p *Probe) ApplyToPatch(o *client.PatchOptions) { p.watchPatch(o) }

func (p *Probe) watchDryRun(stages *[]string) {
	p.read = func() Options { return Options{DryRun: len(*stages) > 0} }
}

func (p *Probe) watchPatch(options PatchOptions) {
	p.read = func() Options { return OptionsOf(options) }
}

// ProbeForApply makes a Probe a client.ApplyOption. The type of those options is a
// parameter because the oldest supported controller-runtime lacks it.
type ProbeForApply[ApplyOptions any] struct{ Probe *Probe }

// ApplyToApply implements client.ApplyOption.
func (p ProbeForApply[ApplyOptions]) ApplyToApply(o *ApplyOptions) {
	if options, ok := any(o).(PatchOptions); ok {
		p.Probe.watchPatch(options)
	}
}

// ApplyToSubResourceCreate implements client.SubResourceCreateOption.
func (p *Probe) ApplyToSubResourceCreate(o *client.SubResourceCreateOptions) {
	p.ApplyToCreate(&o.CreateOptions)
}
