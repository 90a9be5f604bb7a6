package ontic.audit

allow if input.event.actor == input.actor.id
