package ontic.read

whole_hospital if {
	some role in input.actor.roles
	role in {"doctor", "bed-manager", "duty-director"}
}

allow contains {"type": type} if {
	whole_hospital
	some type in {"Bed", "Patient", "Site", "Ward"}
}

# A nurse sees the beds and patients of one ward.
allow contains grant if {
	"nurse" in input.actor.roles
	some grant in [
		{"type": "Site"},
		{"type": "Ward"},
		{"type": "Bed", "filter": {"ward": input.actor.attributes.ward}},
		{"type": "Patient", "filter": {"bed.ward": input.actor.attributes.ward}},
	]
}

clinical if {
	some role in input.actor.roles
	role in {"doctor", "nurse", "duty-director"}
}

hide contains {"type": "Patient", "property": "diagnosis"} if not clinical
