// Command bench times the library against what a user would otherwise write, in
// one process, and prints the ratios. Run it from integration/, or with `make bench`.
package main

import (
	"flag"
	"fmt"
	"math"
	"regexp"
	"runtime"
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
	only := flag.String("run", "", "measure only the rows whose operation matches this regular expression")
	flag.Parse()
	fmt.Printf("%s %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	fmt.Println("| Operation | Object | Ours | Baseline | Ratio | Allocations |\n|---|---|--:|--:|--:|--:|")
	for _, r := range rows() {
		if regexp.MustCompile(*only).MatchString(r.operation) {
			ours, baseline := fastest(r.ours, r.baseline)
			fmt.Printf("| %s | %s | %.1f µs | %.1f µs | %.1f× | %.0f |\n",
				r.operation, r.object, ours, baseline, baseline/ours, testing.AllocsPerRun(20, r.ours))
		}
	}
	if *only == "" {
		printScaling()
	}
}

// fastest alternates between a and b, and returns the best microseconds per call of each.
func fastest(a, b func()) (bestA, bestB float64) {
	bestA, bestB = math.Inf(1), math.Inf(1)
	for range 5 {
		bestA, bestB = min(bestA, measure(a)), min(bestB, measure(b))
	}
	return bestA, bestB
}

func measure(f func()) float64 {
	runtime.GC()
	start, calls := time.Now(), 0
	for time.Since(start) < 150*time.Millisecond {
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
	smallTime, largeTime := fastest(small, large)
	fmt.Printf("\n5,000 reversed env vars against 500: %.1f× the time, %.1f× the memory\n",
		largeTime/smallTime, bytesPerCall(large)/bytesPerCall(small))

	unchanged := load("deployment", true).calculate()
	spread := func(goroutines int) func() {
		return func() {
			var group sync.WaitGroup
			for range goroutines {
				group.Go(func() {
					for range 400 / goroutines {
						unchanged()
					}
				})
			}
			group.Wait()
		}
	}
	one, two := fastest(spread(1), spread(2))
	fmt.Printf("Two goroutines against one: %.1f× the throughput\n", one/two)
}
