name: reroute_shipment
version: 1
description: >-
  Book a shipment on another open route between the same yards. A delay longer than you may accept
  waits for a controller.
targets: [Shipment]
toolsets: [dispatch]
reversible: true

input:
  type: object
  additionalProperties: false
  required: [shipmentVersion, routeId, reason]
  properties:
    shipmentVersion: {type: integer, minimum: 1, description: The shipment's version when you last read it.}
    routeId: {type: string, description: The ID of the new Route.}
    reason: {type: string, minLength: 10, maxLength: 500, description: Why the route must change.}
versionParam: shipmentVersion
references: {routeId: Route}

reads: [r:status, r:route, r:origin, r:destination, r:hours, r:hazardous, r:takesHazardous, r:wagon]
modifies:
  Shipment: [route, status]

preconditions:
  - name: not_delivered
    message: The shipment has been delivered.
    ask: ASK { $this r:status ?status FILTER(?status != "delivered") }
  - name: route_open
    message: The route is not an open alternative between the same yards.
    ask: |
      ASK {
        $this r:route ?booked .
        ?booked r:origin ?from ; r:destination ?to .
        $routeId r:status "open" ; r:origin ?from ; r:destination ?to .
        FILTER(?booked != $routeId)
      }
  - name: cargo_permitted
    message: The route takes no dangerous goods, and the cargo is not known to be safe.
    ask: ASK { { $this r:hazardous false } UNION { $routeId r:takesHazardous true } }
  - name: wagons_fit
    message: A wagon of the shipment is flagged.
    known: [r:wagon/r:status]
    ask: ASK { FILTER NOT EXISTS { $this r:wagon/r:status "flagged" } }

context: |
  SELECT (?hours - ?bookedHours AS ?extraHours) { $this r:route/r:hours ?bookedHours . $routeId r:hours ?hours }
evidence: [extraHours]
approval:
  when: [extraHours > actor.delayLimit]
  expires: 4h

effects: |
  DELETE { $this r:route ?booked ; r:status ?status }
  INSERT { $this r:route $routeId ; r:status "booked" }
  WHERE { $this r:route ?booked ; r:status ?status }
verify:
  - name: rerouted
    ask: ASK { $this r:route $routeId }
