package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/onticdb/ontic/api/console"
)

// inertPolicy goes on answers in XML. A browser would run an element of the XHTML namespace with the
// console's origin, and in RDF/XML whoever writes a predicate chooses an element.
var inertPolicy = []string{"default-src 'none'; sandbox"}

func addConsole(router *echo.Echo) {
	serve := func(c echo.Context) error {
		if !console.Serve(c.Response(), c.Request()) {
			return echo.ErrNotFound
		}
		return nil
	}
	for _, path := range []string{"/", console.AssetPath + "*"} {
		router.Match([]string{http.MethodGet, http.MethodHead}, path, serve)
	}
}
