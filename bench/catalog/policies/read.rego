package ontic.read

allow contains {"type": "Part", "filter": {"region": input.actor.attributes.region}}

allow contains {"type": "Part", "filter": {"region": "KR"}} if "site" in input.actor.roles

allow contains {"type": "Supplier"}

hide contains {"type": "Part", "property": "price"} if not "site" in input.actor.roles
