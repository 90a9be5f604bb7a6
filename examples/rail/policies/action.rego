package ontic.action

actions := {
	"dispatcher": {"reroute_shipment", "flag_wagon"},
	"inspector": {"flag_wagon"},
}

allow if {
	some role in input.actor.roles
	input.action.name in actions[role]
}
