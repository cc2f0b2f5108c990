package compare

import "github.com/objectmatcher/objectmatcher/internal/merge"

// views returns both objects as they are and as the filters left them, whether or not those had anything to hide.
func (o *Outcome) views() (live, desired merge.View, err error) {
	live, desired = merge.View{Full: o.Live, Filtered: o.Live}, merge.View{Full: o.Desired, Filtered: o.Desired}
	if o.Current == nil {
		return live, desired, nil
	}
	live.Filtered, err = o.reread(o.Live, o.Current)
	if err != nil {
		return live, desired, err
	}
	desired.Filtered, err = o.reread(o.Desired, o.Modified)
	return live, desired, err
}
