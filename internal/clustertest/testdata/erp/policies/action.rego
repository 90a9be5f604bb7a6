package ontic.action

allow if "clerk" in input.actor.roles
