package ontic.audit

# An event is also hidden from whoever cannot see its objects.
allow if "approver" in input.actor.roles

allow if input.event.actor == input.actor.id

allow if input.event.requester == input.actor.id
