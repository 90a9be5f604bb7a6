package ontic.approval

allow if "approver" in input.actor.roles

deny contains "OVER_LIMIT" if input.context.incrementalCost > input.actor.attributes.approvalLimit
