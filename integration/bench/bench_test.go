package main

import "testing"

// BenchmarkRows runs the same rows under go test, for profiling.
func BenchmarkRows(b *testing.B) {
	dataDir = "../../testdata/bench"
	for _, r := range rows() {
		for side, f := range map[string]func(){"ours": r.ours, "baseline": r.baseline} {
			b.Run(r.operation+"/"+r.object+"/"+side, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					f()
				}
			})
		}
	}
}
