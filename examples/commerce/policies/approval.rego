package ontic.approval

allow if "approver" in input.actor.roles

deny contains "WRONG_REGION" if not same_region

# Saying no costs nothing, so it needs no limit.
deny contains "OVER_APPROVAL_LIMIT" if {
	input.verb != "reject"
	input.action.name == "expedite_shipment"
	not within_limit
}

same_region if input.object.properties.region == input.actor.attributes.region

within_limit if {
	is_number(input.actor.attributes.approvalLimit)
	input.context.incrementalCost <= input.actor.attributes.approvalLimit
}
