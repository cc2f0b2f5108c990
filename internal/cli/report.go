package cli

// report prints the verdicts of diff or drift in a format of -o.
func (p *printer) report(verdicts []verdict, format string) error {
	switch format {
	case "json":
		return p.json(map[string][]verdict{"objects": verdicts})
	case "patch":
		for _, v := range verdicts {
			p.jsonText(v.request)
		}
	default:
		for _, v := range verdicts {
			p.verdict(v)
		}
		p.summary(verdicts)
	}
	return nil
}

func (p *printer) verdict(v verdict) {
	switch {
	case v.Action == actionError:
		p.line(red, "%s: error", v.title)
	case v.Action == actionSkip:
		p.line(faint, "%s: skipped, since %s", v.title, v.Reason)
	case v.Action == actionCreate:
		p.line(green, "%s: create", v.title)
	case v.RestartsPods:
		p.line(bold, "%s: patch, which restarts pods", v.title)
	case v.Action == actionPatch:
		p.line(bold, "%s: patch", v.title)
	case len(v.SetByOthers) > 0:
		p.line(bold, "%s: no write is needed, but others have set values", v.title)
	case len(v.NotRecorded) > 0:
		p.line(plain, "%s: no drift that the annotation can show", v.title)
	}
	p.changes(v.Changes)
	for _, value := range v.SetByOthers {
		p.line(yellow, "  ! %s: set by %s", value.Path, value.Manager)
	}
	for _, path := range v.NotRecorded {
		p.line(faint, "  ? %s: the annotation does not hold this value", path)
	}
	if v.Omitted > 0 {
		p.line(faint, "  ... and %d more", v.Omitted)
	}
}

func (p *printer) summary(verdicts []verdict) {
	count, withOthers := map[string]int{}, 0
	for _, v := range verdicts {
		count[v.Action]++
		if len(v.SetByOthers) > 0 {
			withOthers++
		}
	}
	writes := count[actionCreate] + count[actionPatch]
	compared := writes + count[actionNone]
	if writes == 0 {
		p.line(plain, "No write is needed (%d compared).", compared)
	} else {
		p.line(plain, "A write is needed for %d of %d.", writes, compared)
	}
	if withOthers > 0 {
		p.line(plain, "Others have set values in %d.", withOthers)
	}
	if n := count[actionSkip]; n > 0 {
		p.line(plain, "%d skipped.", n)
	}
	if n := count[actionError]; n > 0 {
		p.line(red, "%d could not be compared.", n)
	}
}
