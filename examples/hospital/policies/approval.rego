package ontic.approval

approvers := {"close_beds": "bed-manager", "transfer_patient": "doctor"}

allow if approvers[input.action.name] in input.actor.roles

# Once a request has been escalated, the role that it went to may decide too.
allow if input.escalatedTo in input.actor.roles
