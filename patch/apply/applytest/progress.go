package applytest

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// This file says when a reconciler has settled, and when to give up on it.

const (
	// One quiet reconcile proves little. A list that is built from a Go map often comes out in the same order again,
	// and a timestamp changes only once a second.
	quietReconciles = 50
	quietTime       = time.Second

	// longestRequeue is the longest RequeueAfter that is waited for.
	longestRequeue = 5 * time.Second

	// A reconciler never settles if it still changes something, or still fails, after either of these limits.
	maxReconciles = 300
	maxTime       = 2 * time.Minute

	// maxListed is how many objects a failure lists.
	maxListed = 10
)

// attempt is what one reconcile did.
type attempt struct {
	began, ended time.Time
	requeueAfter time.Duration
	err          error
	changes      []note
}

func (a attempt) failed() bool {
	return a.err != nil && !errors.Is(a.err, reconcile.TerminalError(nil))
}

// progress follows the reconciles of one call of Settle.
type progress struct {
	attempts []attempt
	// quiet counts the latest attempts that count towards settling.
	quiet int
	// due is when the last RequeueAfter ends, and awaited is the longest one since the last change.
	due     time.Time
	awaited time.Duration
}

// observe adds an attempt. It returns an error if it is time to give up.
func (p *progress) observe(a attempt) error {
	p.attempts = append(p.attempts, a)
	isQuiet := len(a.changes) == 0 && !a.failed()
	if !isQuiet {
		p.awaited = 0
	}
	// A reconciler that polls asks for the same delay for ever, so only a longer one is waited for again.
	// A controller ignores the delay that comes with an error.
	if a.err == nil && a.requeueAfter > p.awaited && a.requeueAfter <= longestRequeue {
		p.awaited = a.requeueAfter
		if due := a.ended.Add(a.requeueAfter); due.After(p.due) {
			p.due = due
		}
	}
	if isQuiet && !a.began.Before(p.due) {
		p.quiet++
	} else {
		p.quiet = 0
	}
	if !isQuiet && (len(p.attempts) >= maxReconciles || a.ended.Sub(p.attempts[0].began) > maxTime) {
		return p.failure()
	}
	return nil
}

func (p *progress) last() attempt { return p.attempts[len(p.attempts)-1] }

func (p *progress) isSettled() bool {
	if p.quiet < quietReconciles {
		return false
	}
	first := p.attempts[len(p.attempts)-p.quiet]
	return p.last().began.Sub(first.ended) > quietTime
}

// pause returns how long to wait before the next reconcile. It spreads the quiet reconciles over the quiet time.
func (p *progress) pause() time.Duration {
	if len(p.attempts) == 0 {
		return 0
	}
	last := p.last()
	if last.ended.Before(p.due) {
		return 100 * time.Millisecond
	}
	return quietTime/quietReconciles - last.ended.Sub(last.began)
}

// failure describes the later half of the attempts, since the earlier half also has the changes that were needed.
func (p *progress) failure() error {
	var changes []note
	var errs []error
	later := p.attempts[len(p.attempts)/2:]
	for _, a := range later {
		changes = append(changes, a.changes...)
		if a.failed() {
			errs = append(errs, a.err)
		}
	}
	lines := []string{fmt.Sprintf("it has not settled after %d reconciles", len(p.attempts))}
	if len(errs) > 0 {
		const format = "%d of the last %d reconciles failed, and %d in a row must succeed; the last error was: %v"
		lines = append(lines, fmt.Sprintf(format, len(errs), len(later), quietReconciles, errs[len(errs)-1]))
	}
	changing := entries(changes)
	for _, entry := range changing[:min(len(changing), maxListed)] {
		lines = append(lines, "it keeps changing "+entry)
	}
	return errors.New(strings.Join(lines, "\n"))
}
