actors:
  dispatcher: {roles: [dispatcher], attributes: {delayLimit: 4}}
  controller: {roles: [controller]}
  inspector: {roles: [inspector]}

cases:
  - name: who sees what
    steps:
      - as: inspector
        visible: [wag-417]
        hidden: [shp-802, cus-12]
      - as: dispatcher
        visible: {cus-12: {name: Ostrelle Chemicals}}
        hidden: {cus-12: [creditTerms]}

  - name: a long detour waits for a controller
    steps:
      - as: dispatcher
        propose: reroute_shipment
        object: shp-802
        params: {routeId: rte-coast, reason: The valley line is closed.}
        expect: {state: needs_approval}
      - as: dispatcher
        approve: reroute_shipment
        expect: {error: FORBIDDEN, reasons: [OWN_REQUEST]}
      - as: controller
        approve: reroute_shipment
        expect:
          state: succeeded
          changes: {shp-802: {route: rte-coast, status: booked}}

  - name: cargo that is not known to be safe stays out of the tunnel
    data: DELETE DATA { id:shp-801 r:hazardous false }
    steps:
      - as: dispatcher
        propose: reroute_shipment
        object: shp-801
        params: {routeId: rte-tunnel, reason: The valley line is closed.}
        expect: {error: "PRECONDITION_FAILED:cargo_permitted"}

  - name: a wagon is flagged once
    steps:
      - as: inspector
        propose: flag_wagon
        object: wag-417
        params: {defect: The brake hose leaks.}
        expect:
          state: succeeded
          changes: {wag-417: {status: flagged, defect: The brake hose leaks.}}
      - as: inspector
        propose: flag_wagon
        object: wag-417
        params: {defect: The brake hose still leaks.}
        expect: {error: "PRECONDITION_FAILED:in_service", says: [already flagged]}
