package ontic.read

regional_types := {
	"Authority", "Customer", "Facility", "InventoryReservation", "Order", "OrderLine",
	"Policy", "Shipment", "ShippingRate", "StockLevel", "UpgradeAttempt",
}

# Staff see their own region. Without a region they see nothing.
allow contains {"type": type, "filter": {"region": {"eq": input.actor.attributes.region}}} if {
	some role in input.actor.roles
	role in {"support-lead", "approver"}
	some type in regional_types
}

# A system of record keeps every region up to date.
allow contains {"type": "*"} if system_of_record

hide contains {"type": "Customer", "property": "riskFlags"} if not system_of_record

system_of_record if {
	"writer" in input.actor.roles
	not "support-lead" in input.actor.roles
	not "approver" in input.actor.roles
}
