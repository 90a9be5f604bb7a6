package ontic.action

allow if "clerk" in input.actor.roles

deny contains "WRONG_REGION" if input.object.properties.region != input.actor.attributes.region
