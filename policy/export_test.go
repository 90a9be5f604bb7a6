package policy

// SurveyingAfter returns the view with districts so small that a few nodes fill several. With
// judged at 0 it surveys none.
func (v *View) SurveyingAfter(judged int, districtBits uint8) *View {
	changed := *v
	changed.surveys = surveyPlan{districtBits: districtBits, after: judged}
	return &changed
}
