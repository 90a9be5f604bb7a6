package report

import (
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
)

// The part of SARIF 2.1.0 that a report needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
		Properties  struct {
			Summary    string   `json:"summary"`
			FocusNodes int      `json:"focusNodes"`
			Notes      []string `json:"notes,omitempty"`
		} `json:"properties"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string       `json:"level"`
		Message sarifMessage `json:"message"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifRule struct {
		ID string `json:"id"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		Level        string            `json:"level"`
		Message      sarifMessage      `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifLocation struct {
		Physical sarifPhysical  `json:"physicalLocation,omitzero"`
		Logical  []sarifLogical `json:"logicalLocations"`
	}
	sarifPhysical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region,omitzero"`
	}
	sarifLogical struct {
		Name string `json:"fullyQualifiedName"`
	}
)

func (r *Report) toSARIF() sarifLog {
	run := sarifRun{Invocations: []sarifInvocation{r.sarifInvocation()}, Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Rules = "ontic", []sarifRule{}
	run.Properties.Summary, run.Properties.FocusNodes, run.Properties.Notes = r.Summary(), r.FocusNodes, r.Notes
	declared := map[string]bool{}
	for _, s := range r.sections() {
		rule := r.title(&s.Group)
		if !declared[rule] {
			declared[rule] = true
			driver.Rules = append(driver.Rules, sarifRule{ID: rule})
		}
		for i := range s.results {
			run.Results = append(run.Results, r.sarifResult(rule, &s.results[i]))
		}
	}
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

func (r *Report) sarifInvocation() sarifInvocation {
	invocation := sarifInvocation{Successful: len(r.Unchecked) == 0}
	for _, reason := range r.Unchecked {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", literalMessage(reason)})
	}
	return invocation
}

func (r *Report) sarifResult(rule string, result *Result) sarifResult {
	location := sarifLocation{Logical: []sarifLogical{{Name: termText(result.Focus)}}}
	if file := result.Source.File; file != "" {
		uri := url.URL{Path: filepath.ToSlash(file)}
		if filepath.IsAbs(file) {
			uri.Scheme = "file"
		}
		location.Physical.Artifact.URI, location.Physical.Region.StartLine = uri.String(), result.Source.Line
	}
	return sarifResult{
		RuleID:       rule,
		Level:        [...]string{Info: "note", Warning: "warning", Violation: "error"}[result.Level()],
		Message:      literalMessage(strings.Join(r.appendLines(nil, result, ""), "\n")),
		Locations:    []sarifLocation{location},
		Fingerprints: map[string]string{"onticResult/v1": result.Key.String()},
	}
}

// linkMiddle matches where the text of a link would end, with the backslashes that could undo an escape.
var linkMiddle = regexp.MustCompile(`(\\*)\]\(`)

// literalMessage keeps braces from making a placeholder (SARIF 3.11.5), and square brackets from
// making a link (3.11.6).
func literalMessage(text string) sarifMessage {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "{", "{{"), "}", "}}")
	return sarifMessage{linkMiddle.ReplaceAllString(text, `$1$1\](`)}
}
