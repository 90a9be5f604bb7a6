package api

import (
	"cmp"
	"encoding/base64"
	"io"
	"mime/multipart"
	"net/http"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
)

const (
	// AuthorityHeader is "local" on every answer from an enclave.
	AuthorityHeader = "Ontic-Authority"
	// SignatureHeader carries an archive's .minisig file, in base64.
	SignatureHeader = "Ontic-Signature"
	// ArchiveType is the media type of a bundle or a delta.
	ArchiveType = "application/x-tar"
)

func (s *Server) joinFleet(config enclave.Config) {
	s.enclaveConfig = config
	s.enclaveConfig.Logger = cmp.Or(config.Logger, s.log)
	if config.Name != "" {
		s.actionsConfig.Authority, s.actionsConfig.Journal = history.LocalAuthority, enclave.Journal
	}
}

func (s *Server) enclaveRoutes() []route {
	const annotationsPath, enclavePath = datasetPath + "/objects/:type/:id/annotations", datasetPath + "/enclave"
	givesParts, takesArchive := []offer{{mediaType: multipartType}}, []string{ArchiveType}
	return []route{
		{
			method: http.MethodGet, path: annotationsPath, need: readDataset, runs: onReplicaAlone, handle: s.getAnnotations,
			summary: "Read an object's tags, notes and counters", gives: givesJSON, output: jsonshape.Refer[enclave.Annotations],
		},
		{
			method: http.MethodPost, path: annotationsPath, need: actOnDataset, runs: onReplicaAlone, handle: s.annotate,
			summary: "Edit an object's tags, notes and counters, without a quorum", takes: takesJSON, gives: givesJSON, output: jsonshape.Refer[enclave.Annotations], input: inline(jsonshape.OfInput[enclave.Annotate]),
		},
		{
			method: http.MethodGet, path: enclavePath, need: manageDataset, handle: s.enclaveStatus,
			summary: "At an enclave: its bundle, and the actions that are not settled", gives: givesJSON, output: jsonshape.Refer[enclave.Status],
		},
		{
			method: http.MethodPut, path: enclavePath + "/bundle", need: manageDataset, handle: s.streams.bound(s.installBundle),
			summary: "At an enclave: install a bundle, signed in " + SignatureHeader, takes: takesArchive, gives: givesJSON, output: jsonshape.Refer[enclave.Installed],
		},
		{
			method: http.MethodGet, path: enclavePath + "/delta", need: manageDataset, handle: s.streams.bound(s.exportDelta),
			summary: "At an enclave: the parts of a delta, to be signed", gives: givesParts,
		},
		{
			method: http.MethodPost, path: enclavePath + "/delta", need: manageDataset, handle: s.streams.bound(s.importDelta),
			summary: "At the core: import a delta, signed in " + SignatureHeader, takes: takesArchive, gives: givesJSON, output: jsonshape.Refer[enclave.Report],
		},
		{
			method: http.MethodGet, path: enclavePath + "/imports", need: manageDataset, handle: s.listImports,
			summary: "At the core: each enclave, with the fates of its latest actions", gives: givesJSON, output: jsonshape.Refer[ImportList],
		},
		{
			method: http.MethodGet, path: enclavePath + "/briefing", need: manageDataset, handle: s.streams.bound(s.brief),
			summary: "At the core: the fates, data and annotations for an enclave's next bundle", gives: givesParts,
			params: []parameter{{"enclave", "Its name"}, {"ontology", "The hash of the bundle's package"}, {"no-data", "Leave out the data"}},
		},
	}
}

// unlessBundled keeps a route from changing what an enclave's signed bundle has set.
func (s *Server) unlessBundled(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		if err := s.catalog.CheckNotBundled(c.name); err != nil {
			return err
		}
		return handle(c)
	}
}

func (c *call) withAnnotations(use func(*dataset.Reader, enclave.Target) (enclave.Annotations, error)) error {
	d, err := c.access()
	if err != nil {
		return err
	}
	reader, err := d.Read(c.ctx(), dataset.At{})
	if err != nil {
		return err
	}
	defer reader.Close()
	answer, err := use(reader, enclave.Target{Type: c.segment("type"), ID: c.segment("id")})
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, answer)
}

func (s *Server) getAnnotations(c *call) error { return c.withAnnotations(s.enclave.Annotations) }

func (s *Server) annotate(c *call) error {
	var edit enclave.Annotate
	if err := decodeJSON(c, &edit); err != nil {
		return err
	}
	return c.withAnnotations(func(reader *dataset.Reader, target enclave.Target) (enclave.Annotations, error) {
		return s.enclave.Annotate(reader, c.token.Actor, target, edit)
	})
}

func (s *Server) enclaveStatus(c *call) error {
	status, err := s.enclave.Status(c.ctx(), c.name)
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, status)
}

// ImportList is the answer to GET /enclave/imports.
type ImportList struct {
	Enclaves []enclave.Imports `json:"enclaves"`
}

func (s *Server) listImports(c *call) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	imports, err := s.enclave.Imports(c.ctx(), d, s.actions)
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, ImportList{imports})
}

func (s *Server) installBundle(c *call) error {
	return withArchive(c, func(archive io.Reader, signature []byte) (enclave.Installed, error) {
		return s.enclave.Install(c.ctx(), c.name, c.token.Actor, archive, signature)
	})
}

func (s *Server) importDelta(c *call) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	return withArchive(c, func(archive io.Reader, signature []byte) (enclave.Report, error) {
		return s.enclave.Import(c.ctx(), d, s.actions, archive, signature)
	})
}

func withArchive[T any](c *call, take func(archive io.Reader, signature []byte) (T, error)) error {
	var answer T
	err := c.withBody(c.server.limits.UploadSize, func(archive io.Reader) error {
		signature, err := base64.StdEncoding.DecodeString(c.Request().Header.Get(SignatureHeader))
		if err != nil || len(signature) == 0 {
			return fault.New(fault.InvalidArguments, "the header %s must hold the .minisig file in base64", SignatureHeader)
		}
		answer, err = take(archive, signature)
		return err
	})
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, answer)
}

func (s *Server) exportDelta(c *call) error {
	return sendParts(c, func(sink enclave.PartSink) error { return s.enclave.Export(c.ctx(), c.name, sink) })
}

func (s *Server) brief(c *call) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	b := enclave.Briefing{Enclave: c.params.get("enclave"), Ontology: c.params.get("ontology")}
	if b.NoData, err = c.params.flag("no-data"); err != nil {
		return err
	}
	return sendParts(c, func(sink enclave.PartSink) error { return s.enclave.Brief(c.ctx(), d, s.actions, b, sink) })
}

// sendParts answers with a multipart document whose field names are the parts' paths.
func sendParts(c *call, write func(enclave.PartSink) error) error {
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
