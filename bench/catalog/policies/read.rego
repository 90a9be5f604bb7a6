package ontic.read

allow contains {"type": "Part", "filter": {"region": input.actor.attributes.region}}

allow contains {"type": "Supplier"}

hide contains {"type": "Part", "property": "price"}
