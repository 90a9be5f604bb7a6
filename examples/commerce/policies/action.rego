package ontic.action

allow if {
	"support-lead" in input.actor.roles
	input.action.name in {"expedite_shipment", "reassign_inventory", "record_stock_count"}
}

deny contains "WRONG_REGION" if not same_region

same_region if input.object.properties.region == input.actor.attributes.region
