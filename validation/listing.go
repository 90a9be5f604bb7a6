package validation

import "github.com/onticdb/ontic/validation/report"

// leastOfGroup results of each constraint are kept however many others there are.
const leastOfGroup = 10

// A listing decides which results are kept, and counts the others.
type listing struct {
	most, seen int
	groups     map[report.Group]*groupCount
	order      []*groupCount
}

type groupCount struct {
	omitted report.Omission
	kept    int
}

// takes reports whether to keep one more result of a group.
func (l *listing) takes(group report.Group) bool {
	l.seen++
	if l.seen <= l.most {
		return true
	}
	count := l.groups[group]
	if count == nil {
		if l.groups == nil {
			l.groups = map[report.Group]*groupCount{}
		}
		count = &groupCount{omitted: report.Omission{Group: group}}
		l.groups[group], l.order = count, append(l.order, count)
	}
	if count.kept < leastOfGroup {
		count.kept++
		return true
	}
	count.omitted.Count++
	return false
}

func (l *listing) omissions() (omitted []report.Omission) {
	for _, count := range l.order {
		if count.omitted.Count > 0 {
			omitted = append(omitted, count.omitted)
		}
	}
	return omitted
}
