package ontic.tools

toolsets contains "read"

toolsets contains name if {
	"support-lead" in input.actor.roles
	some name in {"act", "support"}
}
