package ontic.action

allow if "nurse" in input.actor.roles

deny contains "OTHER_WARD" if {
	input.action.name == "close_beds"
	not own_ward
}

own_ward if input.object.id == input.actor.attributes.ward
