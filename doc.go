// Package objectmatcher has no code of its own. Start with patch/apply for an
// operator, and with matcher/rollout for a controller that owns ReplicaSets.
package objectmatcher
