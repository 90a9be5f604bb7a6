package wire

import "time"

// Controls are the operator's settings for a dataset's actions.
type Controls struct {
	// Stage holds for the actions that Stages does not name.
	Stage      Stage            `json:"stage"`
	Stages     map[string]Stage `json:"stages,omitempty"`
	Suspension *Suspension      `json:"suspension,omitempty"`
	// KeepArgumentsSeconds, unless zero, is the age at which arguments are erased.
	KeepArgumentsSeconds int64 `json:"keepArgumentsSeconds,omitempty"`
	// Shadow compares, by action, the decisions on shadow requests with those of their reviewers.
	Shadow map[string]Agreement `json:"shadow,omitempty"`
	// Core, at an enclave, has the core's settings as of the last bundle. The stages and the suspension above are
	// the stricter of those and the enclave's own.
	Core *CoreControls `json:"core,omitempty"`
}

// CoreControls are the settings that travel from the core to an enclave, which cannot loosen them.
type CoreControls struct {
	Stage      Stage            `json:"stage"`
	Stages     map[string]Stage `json:"stages,omitempty"`
	Suspension *Suspension      `json:"suspension,omitempty"`
}

// A Stage is how far an action has been rolled out.
type Stage string

// The stages.
const (
	StageReadOnly   Stage = "read_only"  // only dry runs
	StageShadow     Stage = "shadow"     // decided and recorded, never executed
	StageSupervised Stage = "supervised" // executed, but only after approval
	StageApproved   Stage = "approved"   // executed, after approval if the policy or the contract asks
	// StageAutonomous waives the contract's approval rule, but not the policy's, for reversible actions.
	StageAutonomous Stage = "autonomous"
)

// A Suspension is a thrown kill switch.
type Suspension struct {
	// ID changes each time that the switch is thrown. A reset that gives it lifts nothing newer.
	ID string `json:"id,omitempty"`
	// Owner is who answers for it.
	Owner  string    `json:"owner"`
	Reason string    `json:"reason,omitempty"`
	Actor  string    `json:"actor"`
	Time   time.Time `json:"time"`
	// Also has those who threw the switch while it was thrown.
	Also []Throw `json:"also,omitempty"`
}

// A Throw is a further reason for a suspension.
type Throw struct {
	Owner  string    `json:"owner"`
	Reason string    `json:"reason,omitempty"`
	Actor  string    `json:"actor"`
	Time   time.Time `json:"time"`
}

// Agreement counts the reviewed shadow requests of one action.
type Agreement struct {
	Agreed    int `json:"agreed"`
	Disagreed int `json:"disagreed"`
}

// The bodies of the routes that change the controls.
type (
	// A StageChange sets the stage of an action, or without one of the dataset. The stage "inherit"
	// removes the setting.
	StageChange struct {
		Action string `json:"action,omitempty"`
		Stage  Stage  `json:"stage"`
	}
	// A SuspendRequest stops all execution. Its owner is who answers for lifting it.
	SuspendRequest struct {
		Owner  string `json:"owner"`
		Reason string `json:"reason,omitempty"`
	}
	// ArgumentRetention is how long arguments stay in the audit log; 0 is for ever, and must be said.
	ArgumentRetention struct {
		KeepArgumentsSeconds *uint32 `json:"keepArgumentsSeconds"`
	}
)

// InheritStage stands for no stage of one's own in a [StageChange].
const InheritStage Stage = "inherit"
