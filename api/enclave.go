package api

import (
	"context"
	"encoding/base64"
	"io"
	"mime/multipart"
	"net/http"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

func enclaveRoutes() []route {
	takesArchive := options{stream: true, takes: []string{wire.ArchiveType}}
	givesParts := options{stream: true, gives: []offer{{mediaType: multipartType}}}
	recordsParts := givesParts
	recordsParts.runs = service.OnLeader // The core commits a note of each snapshot that it sends.
	return []route{
		answering(routes.GetAnnotations, getAnnotations).with(options{runs: service.OnReplicaAlone}),
		answering(routes.Annotate, annotate).with(options{runs: service.OnReplicaAlone}),
		giving(routes.EnclaveStatus, (*call).enclave, enclaveStatus),
		giving(routes.InstallBundle, (*call).enclave, installBundle).with(takesArchive),
		bind(routes.ExportDelta, using((*call).enclave, exportDelta), givesParts),
		giving(routes.ImportDelta, (*call).core, importDelta).with(takesArchive),
		giving(routes.ListImports, (*call).core, listImports),
		bind(routes.Briefing, using((*call).core, brief), recordsParts),
		giving(routes.ListDirectWrites, (*call).enclave, func(c *call, site service.Enclave) (wire.DirectWritePage, error) {
			return site.DirectWrites(c.ctx(), c.params.get("after"))
		}),
		giving(routes.ForgetDirectWrites, (*call).enclave, func(c *call, site service.Enclave) (wire.ForgottenWrites, error) {
			return site.ForgetDirectWrites(c.ctx(), c.params.get("through"))
		}),
	}
}

func annotated(c *call) wire.AnnotationTarget {
	return wire.AnnotationTarget{Type: c.segment("type"), ID: c.segment("id")}
}

func getAnnotations(c *call) (wire.Annotations, error) {
	return readLatest(c, func(reader service.Reader) (wire.Annotations, error) { return reader.Annotations(annotated(c)) })
}

func annotate(c *call) (wire.Annotations, error) {
	var edit wire.Annotate
	if err := decodeJSON(c, &edit); err != nil {
		return wire.Annotations{}, err
	}
	return readLatest(c, func(reader service.Reader) (wire.Annotations, error) { return reader.Annotate(annotated(c), edit) })
}

func enclaveStatus(c *call, site service.Enclave) (wire.EnclaveStatus, error) {
	return site.Status(c.ctx())
}

func installBundle(c *call, site service.Enclave) (wire.InstalledBundle, error) {
	return withArchive(c, site.Install)
}

func exportDelta(c *call, site service.Enclave) error {
	return sendParts(c, func(sink service.PartSink) error { return site.Export(c.ctx(), sink) })
}

func importDelta(c *call, core service.Core) (wire.ImportReport, error) {
	dryRun, err := c.params.flag("dry-run")
	if err != nil {
		return wire.ImportReport{}, err
	}
	return withArchive(c, func(ctx context.Context, archive io.Reader, signature []byte) (wire.ImportReport, error) {
		return core.Import(ctx, archive, signature, dryRun)
	})
}

func listImports(c *call, core service.Core) (wire.ImportList, error) {
	imports, err := core.Imports(c.ctx())
	return wire.ImportList{Enclaves: imports}, err
}

func brief(c *call, core service.Core) error {
	noData, err := c.params.flag("no-data")
	if err != nil {
		return err
	}
	b := wire.Briefing{Enclave: c.params.get("enclave"), Ontology: c.params.get("ontology"), NoData: noData}
	return sendParts(c, func(sink service.PartSink) error { return core.Brief(c.ctx(), b, sink) })
}

func withArchive[T any](c *call, take func(ctx context.Context, archive io.Reader, signature []byte) (T, error)) (answer T, err error) {
	err = c.withBody(c.server.limits.UploadSize, func(archive io.Reader) error {
		signature, err := base64.StdEncoding.DecodeString(c.Request().Header.Get(wire.SignatureHeader))
		if err != nil || len(signature) == 0 {
			return fault.New(fault.InvalidArguments, "the header %s must hold the .minisig file in base64", wire.SignatureHeader)
		}
		answer, err = take(c.ctx(), archive, signature)
		return err
	})
	return answer, err
}

// sendParts answers with a multipart document whose field names are the parts' paths.
func sendParts(c *call, write func(service.PartSink) error) error {
	framing := multipart.NewWriter(nil)
	chosen := &offer{mediaType: multipartType, contentType: []string{framing.FormDataContentType()}}
	return send(c, http.StatusOK, chosen, func(w *reply) error {
		parts := multipart.NewWriter(w)
		if err := parts.SetBoundary(framing.Boundary()); err != nil {
			return err
		}
		if err := write(parts.CreateFormField); err != nil {
			return err
		}
		return parts.Close()
	})
}
