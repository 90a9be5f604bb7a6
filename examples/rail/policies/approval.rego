package ontic.approval

allow if "controller" in input.actor.roles
