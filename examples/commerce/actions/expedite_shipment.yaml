name: expedite_shipment
version: 1
description: >-
  Buy a faster service from the carrier for an order's shipment. It costs money and cannot be undone.
  A cost above your approval limit waits for an approver.
targets: [Order]
toolsets: [support]
reversible: false

input:
  type: object
  additionalProperties: false
  required: [orderId, orderVersion, targetService, reason]
  properties:
    orderId: {type: string, description: The order's ID.}
    orderVersion: {type: integer, minimum: 1, description: The order's version when you last read it.}
    targetService: {type: string, enum: [two_day, next_day], description: The service to buy.}
    reason: {type: string, minLength: 10, maxLength: 500, description: Why the order needs it.}
output:
  type: object
  required: [confirmation]
  properties:
    confirmation: {type: string}
idParam: orderId
versionParam: orderVersion

reads: [c:status, c:region, c:total, c:customer, c:tier, c:shipment, c:service, c:customsHold, c:price,
  c:transitDays, c:eligibleTier, c:allowedService, c:request]
modifies:
  Shipment: [service]
  UpgradeAttempt: [type, region, order, service, outcome, request, confirmation]

preconditions:
  - name: order_open
    message: The order is not open.
    ask: ASK { $this c:status "open" }
  - name: shipment_under_way
    message: The order has no shipment that is still to be delivered.
    ask: ASK { $this c:shipment/c:status ?status FILTER(?status != "delivered") }
  - name: not_under_customs_hold
    message: Customs holds the shipment, or it is not known whether it does.
    known: [c:shipment/c:customsHold]
    ask: ASK { FILTER NOT EXISTS { $this c:shipment/c:customsHold true } }
  - name: faster_service
    message: The shipment already has this service or a faster one.
    ask: |
      ASK {
        $this c:region ?region ; c:shipment/c:service ?service .
        [] c:region ?region ; c:service ?service ; c:transitDays ?oldDays .
        [] c:region ?region ; c:service $targetService ; c:transitDays ?newDays .
        FILTER(?newDays < ?oldDays)
      }
  - name: customer_eligible
    message: No policy allows this service to a customer of this tier.
    ask: |
      ASK {
        $this c:region ?region ; c:customer/c:tier ?tier .
        [] c:region ?region ; c:eligibleTier ?tier ; c:allowedService $targetService .
      }

# The cost is counted from the standard rate, so two small upgrades cannot slip under a limit.
context: |
  SELECT ?shipment ?region ?policy (?price - ?standardPrice AS ?incrementalCost) {
    $this c:region ?region ; c:shipment ?shipment ; c:customer/c:tier ?tier .
    ?policy c:region ?region ; c:eligibleTier ?tier ; c:allowedService $targetService .
    [] c:region ?region ; c:service "standard" ; c:price ?standardPrice .
    [] c:region ?region ; c:service $targetService ; c:price ?price .
  }
evidence: [incrementalCost]
governedBy: policy
approval:
  when: [incrementalCost > actor.approvalLimit, match.confidence < 0.9]
  expires: 24h

calls:
  - {service: carrier, operation: upgrade, compensate: cancel_upgrade}
effects: |
  DELETE { $shipment c:service ?old }
  INSERT {
    $shipment c:service $targetService .
    ?attempt a c:UpgradeAttempt ; c:region $region ; c:order $this ; c:service $targetService ;
      c:outcome "bought" ; c:request $request .
  }
  WHERE {
    $shipment c:service ?old .
    BIND(IRI(CONCAT(STR(id:att-), $request)) AS ?attempt)
  }
onResult: INSERT { ?attempt c:confirmation $result_confirmation } WHERE { ?attempt c:request $request }
verify:
  - name: service_changed
    ask: ASK { $shipment c:service $targetService }
