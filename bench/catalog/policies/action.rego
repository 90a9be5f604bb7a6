package ontic.action

allow if "buyer" in input.actor.roles
