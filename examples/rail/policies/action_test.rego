package ontic.action_test

import data.ontic.action

asking(role, name) := {"actor": {"roles": [role]}, "action": {"name": name}}

test_an_inspector_may_flag_a_wagon if {
	action.allow with input as asking("inspector", "flag_wagon")
}

test_an_inspector_may_not_reroute if {
	not action.allow with input as asking("inspector", "reroute_shipment")
}
