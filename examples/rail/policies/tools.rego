package ontic.tools

toolsets contains "read"

toolsets contains "annotate"

toolsets contains "act" if "dispatcher" in input.actor.roles

toolsets contains "dispatch" if "dispatcher" in input.actor.roles

toolsets contains "inspection" if "inspector" in input.actor.roles
