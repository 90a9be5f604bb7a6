package ontic.tools

toolsets contains "read"

toolsets contains "ward" if "nurse" in input.actor.roles
