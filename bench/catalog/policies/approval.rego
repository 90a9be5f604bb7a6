package ontic.approval

allow if "approver" in input.actor.roles
