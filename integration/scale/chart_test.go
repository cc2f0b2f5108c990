package scale

import (
	"bytes"
	"fmt"
)

var measures = []struct {
	title, format string
	of            func(cost) float64
}{
	{"Requests", "%.0f", func(c cost) float64 { return c.Requests }},
	{"CPU time", "%.2f s", func(c cost) float64 { return c.CPUSeconds }},
	{"Peak memory", "%.0f MiB", func(c cost) float64 { return c.PeakMiB }},
}

// draw returns an SVG with a column of bars for each measure, and a group of rows for each phase.
func draw(costs map[string][]cost) []byte {
	const left, top, column, longest, row, group = 130, 62, 230, 155.0, 22, 144
	var svg bytes.Buffer
	text := func(x, y int, weight, words string) {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" font-weight="%s">%s</text>`+"\n", x, y, weight, words)
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`+"\n",
		left+column*len(measures), top+group*len(phases))
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	text(10, 22, "bold", fmt.Sprintf("What the operator's process spends on %d owners of 9 objects each, when nothing has changed", *owners))
	for m, measure := range measures {
		x, most := left+m*column, 0.0
		text(x, top-10, "bold", measure.title)
		for _, way := range ways {
			for _, c := range costs[way] {
				most = max(most, measure.of(c))
			}
		}
		for p, phase := range phases {
			for w, way := range ways {
				y, value := top+p*group+(w+1)*row-8, measure.of(costs[way][p])
				if m == 0 {
					text(10, y+12, "normal", way)
				}
				if m == 0 && w == 0 {
					text(10, y-6, "bold", phase)
				}
				width := int(longest * value / most)
				fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%d" height="16" fill="%s"/>`+"\n", x, y, max(1, width), []string{"#1f6feb", "#4c92f5", "#79b0ff", "#9aa4b2", "#c8ced6"}[w])
				text(x+width+6, y+12, "normal", fmt.Sprintf(measure.format, value))
			}
		}
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
