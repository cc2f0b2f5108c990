package merge

import "testing"

func TestWhenANullIsSent(t *testing.T) {
	const null, one = "limit: null", "limit: 1"
	checkMerges(t, []mergeRow{
		{reason: "a new null is sent", kind: bare, last: one, desired: null, live: one, want: null},
		{reason: "it is not sent again where the server may have dropped it", kind: bare, last: null, desired: null},
		{
			reason: "a value in its place may then be a default",
			kind:   bare, last: null, desired: null, live: one, want: one,
		},
		{
			reason: "a value that another writer set is no default",
			kind:   bare, last: null, desired: null, live: one, want: null, owners: owners{"other": "f:limit: {}"},
		},
		{
			reason: "a nullable field without a default gets its null back",
			kind:   gadget, last: null, desired: null, live: one, want: null,
		},
		{reason: "a merge patch can do no more than remove the field", kind: gadget, last: null, desired: null},
		{
			reason: "a JSON patch can store the null",
			kind:   gadget, last: null, desired: null, want: null, rules: Rules{SendsNulls: true},
		},
	})
}
