package ontic.tools

toolsets contains "read"

toolsets contains name if {
	"nurse" in input.actor.roles
	some name in {"act", "ward"}
}
