package api_test

import (
	"net/http"
	"testing"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
)

func annotate(object, edit string) request {
	return request{method: "POST", path: d + "/objects/" + object + "/annotations", contentType: "application/json", body: edit}
}

func TestAnnotationsObeyTheReadPolicy(t *testing.T) {
	s := startRail(t, nil)
	dispatcher, inspector := s.withRole("dispatcher"), s.withRole("inspector")
	readOnly := s.token(dataset.Grant{Actor: "trainee", Roles: []string{"dispatcher"}, ReadOnly: true})
	const shipment = `"object_type": "Shipment", "object_id": "shp-801"`
	for range 2 {
		s.expect(http.StatusOK, annotate("Shipment/shp-801", `{"add_tags": ["late"], "counters": {"calls": 2}, "idempotency_key": "k"}`).as(dispatcher))
	}
	s.expect(http.StatusOK, toolCall("annotate_object", `{`+shipment+`, "notes": {"triage": "Ring the yard."}}`).as(dispatcher))
	read := request{path: d + "/objects/Shipment/shp-801/annotations"}
	for _, r := range []request{read, toolCall("get_annotations", `{`+shipment+`}`)} {
		answer := s.expect(http.StatusOK, r.as(readOnly)).body
		contains(t, answer, `"tags":["late"],"notes":{"triage":{"text":"Ring the yard.","actor":"dispatcher","site":"core"`)
		contains(t, answer, `"counters":{"calls":2}`)
		s.fails(http.StatusNotFound, fault.NotFound, r.as(inspector))
	}
	for _, r := range []request{annotate("Shipment/shp-801", `{"add_tags": ["x"]}`), toolCall("annotate_object", `{`+shipment+`, "add_tags": ["x"]}`)} {
		s.fails(http.StatusNotFound, fault.NotFound, r.as(inspector))
		s.fails(http.StatusForbidden, fault.Forbidden, r.as(readOnly))
	}
	s.fails(http.StatusBadRequest, fault.InvalidArguments, annotate("Shipment/shp-801", `{"tags": ["x"]}`).as(dispatcher))
}

func TestAnAnnotationIsNoFactAndNoCommit(t *testing.T) {
	s := startRail(t, nil)
	history, wagon := request{path: d + "/commits"}, request{path: d + "/objects/Wagon/wag-520"}
	before := s.expect(http.StatusOK, history).body + s.expect(http.StatusOK, wagon).body
	s.expect(http.StatusOK, annotate("Wagon/wag-520", `{"add_tags": ["approved"], "notes": {"status": "in_service"}}`))
	equal(t, "the dataset", s.expect(http.StatusOK, history).body+s.expect(http.StatusOK, wagon).body, before)
	flag := toolCall("wagon_flag_wagon", `{"object_id": "wag-520", "idempotency_key": "k", "params": {"defect": "The brake hose leaks."}}`)
	s.fails(http.StatusUnprocessableEntity, fault.Precondition("in_service"), flag.as(s.withRole("inspector")))
}
