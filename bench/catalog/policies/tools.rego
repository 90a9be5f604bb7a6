package ontic.tools

toolsets contains "read"

toolsets contains "act"
