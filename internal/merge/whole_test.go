package merge

import "testing"

// A list that needs no write stays as live has it. Any other is replaced by desired's.
func TestWhenAListWithoutKeysNeedsAWrite(t *testing.T) {
	const plain, noted = "steps: [{run: a}]", "steps: [{run: a, note: b}]"
	for _, row := range []struct {
		reason, kind, last, desired, live string
		needsWrite                        bool
	}{
		{"a value differs", gadget, plain, plain, "steps: [{run: b}]", true},
		{"a member is missing", gadget, noted, noted, plain, true},
		{"an item is missing", gadget, plain, plain, "steps: []", true},
		{"someone has added an item", gadget, plain, plain, "steps: [{run: a}, {run: b}]", true},
		{"the server has filled in a default", gadget, plain, plain, "steps: [{run: a, shell: sh}]", false},
		{"someone has changed a default", gadget, plain, plain, "steps: [{run: a, shell: bash}]", true},
		{"someone has added a member that has no default", gadget, plain, plain, noted, true},
		{"without a schema any member may be a default", bare, plain, plain, noted, false},
		{"a member that we dropped is no default", bare, noted, plain, noted, true},
		{
			"a field that is newer than our schema may hold a default",
			deployment, "", "template: {spec: {readinessGates: [{conditionType: a}]}}",
			"template: {spec: {readinessGates: [{conditionType: a, newer: b}]}}", false,
		},
		{
			"the server adds the second family of a dual-stack Service",
			service, "ipFamilies: [IPv4]", "ipFamilies: [IPv4]", "ipFamilies: [IPv4, IPv6]", false,
		},
		{
			"a family that we dropped is not the server's",
			service, "ipFamilies: [IPv4, IPv6]", "ipFamilies: [IPv4]", "ipFamilies: [IPv4, IPv6]", true,
		},
	} {
		want := row.live
		if row.needsWrite {
			want = row.desired
		}
		merge := mergeRow{kind: row.kind, last: row.last, desired: row.desired, live: row.live, want: want}
		t.Run(row.reason, merge.check)
	}
}
