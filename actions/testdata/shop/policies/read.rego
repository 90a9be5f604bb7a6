package ontic.read

allow contains {"type": "Parcel", "filter": {"region": input.actor.attributes.region}}

allow contains {"type": "Rate"}

hide contains {"type": "Parcel", "property": "secret"} if not "clerk" in input.actor.roles
