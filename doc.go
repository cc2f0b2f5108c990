// Package objectmatcher has no code of its own. Start with one of these:
//
//   - [github.com/objectmatcher/objectmatcher/patch/apply.ForManager], for an operator that keeps objects as desired.
//   - [github.com/objectmatcher/objectmatcher/patch.CalculatePatch], to learn whether an object needs a write.
//   - [github.com/objectmatcher/objectmatcher/matcher/rollout.FindNewReplicaSet], for a controller that owns ReplicaSets.
//   - [github.com/objectmatcher/objectmatcher/patch/apply/applytest.Settle], to test that any operator settles.
package objectmatcher
