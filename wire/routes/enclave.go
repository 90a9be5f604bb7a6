package routes

import "github.com/onticdb/ontic/wire"

// What an enclave and the core exchange.
var (
	EnclaveStatus = get[wire.EnclaveStatus]("/enclave", wire.ToManageDataset, "At an enclave: its bundle, and the actions that are not settled")
	InstallBundle = send[None, wire.InstalledBundle]("PUT", "/enclave/bundle", wire.ToManageDataset, "At an enclave: install a bundle, signed in "+wire.SignatureHeader)
	ExportDelta   = get[None]("/enclave/delta", wire.ToManageDataset, "At an enclave: the parts of a delta, to be signed")
	ImportDelta   = send[None, wire.ImportReport]("POST", "/enclave/delta", wire.ToManageDataset, "At the core: import a delta, signed in "+wire.SignatureHeader, dryRun)
	ListImports   = get[wire.ImportList]("/enclave/imports", wire.ToManageDataset, "At the core: each enclave, with the fates of its latest actions")
	Briefing      = get[None]("/enclave/briefing", wire.ToManageDataset, "At the core: the fates, data and annotations for an enclave's next bundle",
		Param{"enclave", "Its name"}, Param{"ontology", "The hash of the bundle's package"}, Param{"no-data", "Leave out the data"})
	ListDirectWrites = get[wire.DirectWritePage]("/enclave/writes", wire.ToManageDataset, "At an enclave: the copies of the writes that were not actions",
		Param{"after", "The commit to go on from"})
	ForgetDirectWrites = send[None, wire.ForgottenWrites]("DELETE", "/enclave/writes", wire.ToManageDataset, "At an enclave: delete the copies of the direct writes that a bundle has replaced",
		Param{"through", "The last commit to forget"})
)
