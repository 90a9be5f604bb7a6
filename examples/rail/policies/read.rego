package ontic.read

types := {
	"dispatcher": {"Customer", "Route", "Shipment", "Wagon"},
	"controller": {"Customer", "Route", "Shipment", "Wagon"},
	"inspector": {"Wagon"},
}

allow contains {"type": type} if {
	some role in input.actor.roles
	some type in types[role]
}

hide contains {"type": "Customer", "property": "creditTerms"}
