package routes

import (
	"encoding/json"

	"github.com/onticdb/ontic/wire"
)

// MetadataPath goes before the path of a resource that OAuth protects (RFC 9728, section 3.1).
const MetadataPath = "/.well-known/oauth-protected-resource"

// The routes that need no token.
var (
	Health         = declare[None, wire.Health]("GET", "/healthz", wire.NoToken, "Whether the process is alive")
	Readiness      = declare[None, wire.Health]("GET", "/readyz", wire.NoToken, "Whether this node has caught up, and its datasets have leaders")
	OpenAPI        = declare[None, json.RawMessage]("GET", "/openapi.json", wire.NoToken, "This document")
	ServerMetadata = declare[None, wire.ResourceMetadata]("GET", MetadataPath, wire.NoToken, "OAuth metadata of the server")
	MCPMetadata    = declare[None, wire.ResourceMetadata]("GET", MetadataPath+MCP.Path, wire.NoToken, "OAuth metadata of a dataset's MCP endpoint")
)

// Tokens and browsers' sessions.
var (
	ListTokens  = declare[None, wire.TokenList]("GET", "/v1/tokens", wire.ToManageServer, "List tokens, without their secrets")
	CreateToken = declare[wire.Grant, wire.NewToken]("POST", "/v1/tokens", wire.ToManageServer, "Create a token")
	RevokeToken = declare[None, None]("DELETE", "/v1/tokens/:id", wire.ToManageServer, "Revoke a token")

	GetSession = declare[None, wire.Session]("GET", "/v1/session", wire.AnyToken, "Who the credential names")
	SignIn     = declare[None, wire.SessionKey]("POST", "/v1/session", wire.AnyToken, "Sign a browser in: trade the token for a cookie and its key")
	SignOut    = declare[None, None]("DELETE", "/v1/session", wire.NoToken, "Sign a browser out")
	SignInDemo = declare[None, wire.SessionKey]("POST", "/v1/session/demo", wire.AnyToken, "Sign in as one of the demo's actors, from another of them",
		Param{"actor", "The actor; by default the caller"})

	SignInOptions = declare[None, wire.SignInOptions]("GET", "/v1/session/options", wire.NoToken, "Whether a browser can sign in through an identity provider")
	Authorize     = declare[None, wire.Authorization]("POST", "/v1/session/authorization", wire.NoToken, "Begin a browser's sign-in through the identity provider")
	RedeemCode    = declare[wire.AuthorizationCode, wire.SessionKey]("POST", "/v1/session/code", wire.NoToken, "Sign a browser in: trade the provider's code for a cookie and its key")
	RenewSession  = declare[None, None]("POST", "/v1/session/renewal", wire.NoToken, "Ask the identity provider for a new token for a browser's session")
)

// The cluster.
var (
	Metrics       = declare[None, None]("GET", "/metrics", wire.ToMonitor, "This member's metrics, for Prometheus")
	ClusterStatus = declare[None, wire.ClusterStatus]("GET", "/v1/cluster", wire.ToMonitor, "The members, and where each dataset's replicas are",
		Param{"hashes", "Add each replica's state hash, which reads all its data; needs the role admin"})
	AddMember    = declare[wire.Member, wire.Member]("POST", "/v1/cluster/members", wire.ToManageServer, "Let a new member join")
	RemoveMember = declare[None, None]("DELETE", "/v1/cluster/members/:name", wire.ToManageServer, "Begin to move a member's replicas away")
	Backup       = declare[None, None]("GET", "/v1/backup", wire.ToManageServer, "A backup of all datasets, annotations and tokens")
)

// Datasets.
var (
	ListDatasets = declare[None, wire.DatasetList]("GET", DatasetsPath, wire.AnyToken, "List the datasets that the token covers")
	GetDataset   = get[wire.DatasetInfo]("", wire.ToRead, "Describe a dataset")
	PutDataset   = send[wire.DatasetOptions, wire.DatasetInfo]("PUT", "", wire.ToManageDataset, "Create a dataset, or change the options given")
	PatchDataset = send[wire.DatasetOptions, wire.DatasetInfo]("PATCH", "", wire.ToManageDataset, "Change an existing dataset's options")
	DropDataset  = send[None, None]("DELETE", "", wire.ToManageDataset, "Drop a dataset, with its history")
)
