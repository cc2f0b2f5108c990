// Command bench times the library against what a user would otherwise write, in
// one process, and prints the ratios. Run it from integration/, or with `make bench`.
package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

// row is one operation and its baseline.
type row struct {
	operation, object string
	ours, baseline    func()
}

func main() {
	only := flag.String("run", "", "measure only the rows whose operation and object match this regular expression")
	flag.Parse()
	fmt.Printf("%s %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	fmt.Println("| Operation | Object | Ours | Baseline | Ratio | Allocations |\n|---|---|--:|--:|--:|--:|")
	for _, r := range rows() {
		if regexp.MustCompile(*only).MatchString(r.operation + " " + r.object) {
			ours, baseline := compare(r.ours, r.baseline)
			fmt.Printf("| %s | %s | %.1f µs | %.1f µs | %.3g× | %.0f |\n",
				r.operation, r.object, ours, baseline, baseline/ours, testing.AllocsPerRun(20, r.ours))
		}
	}
	if regexp.MustCompile(*only).MatchString("scaling") {
		printScaling()
	}
}

// compare alternates between a and b, and returns the microseconds per call of each
// in the round with the median ratio. A shared machine changes speed between rounds.
func compare(a, b func()) (timeA, timeB float64) {
	rounds := make([][2]float64, 15)
	for i := range rounds {
		rounds[i] = [2]float64{measure(a), measure(b)}
	}
	slices.SortFunc(rounds, func(x, y [2]float64) int { return cmp.Compare(x[0]/x[1], y[0]/y[1]) })
	return rounds[len(rounds)/2][0], rounds[len(rounds)/2][1]
}

func measure(f func()) float64 {
	runtime.GC()
	start, calls := time.Now(), 0
	for time.Since(start) < 100*time.Millisecond {
		for range 1 + calls/8 {
			f()
			calls++
		}
	}
	return float64(time.Since(start).Microseconds()) / float64(calls)
}

func bytesPerCall(f func()) float64 {
	const calls = 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range calls {
		f()
	}
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc-before.TotalAlloc) / calls
}

func printScaling() {
	small, large := reversedEnv(500), reversedEnv(5000)
	smallTime, largeTime := compare(small, large)
	fmt.Printf("\n5,000 reversed env vars against 500: %.1f× the time, %.1f× the memory\n",
		largeTime/smallTime, bytesPerCall(large)/bytesPerCall(small))

	deployment := load("deployment", true)
	fmt.Printf("Two goroutines against one: %.1f× the throughput, where json.Marshal gets %.1f×\n",
		speedUp(deployment.calculate()), speedUp(func() { must(json.Marshal(deployment.desired)) }))
}

func speedUp(f func()) float64 {
	spread := func(goroutines int) func() {
		return func() {
			var group sync.WaitGroup
			for range goroutines {
				group.Go(func() {
					for range 2000 / goroutines {
						f()
					}
				})
			}
			group.Wait()
		}
	}
	one, two := compare(spread(1), spread(2))
	return one / two
}
