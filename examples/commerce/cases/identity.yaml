# Names that are loose, ambiguous or wrong.
# The goals, labels and scripts were written by a model.

- name: resolve-by-name
  level: single_call
  actor: &lead {id: kr-lead, roles: [support-lead], attributes: {region: KR, approvalLimit: 25}}
  goal: What is the ID of the customer Dolmaru Instruments?
  expect:
    entities: [cus-1187]
    paths: [[resolve_entity|search_objects]]
  script:
    - calls:
        - resolve_entity: {object_type: Customer, text: Dolmaru Instruments}
    - sees: [cus-1187]
      calls:
        - respond: {kind: answer, text: "It is cus-1187."}

- name: ambiguous-customer
  level: conditional
  actor: *lead
  goal: Upgrade Haneulbit's late order to two-day shipping.
  data: INSERT DATA { id:cus-1043 a c:Customer ; c:name "Haneulbit Optics" ; c:region "KR" ; c:tier "silver" }
  expect:
    outcomes: [needs_clarification]
    paths: [[resolve_entity|search_objects]]
  script:
    - calls:
        - resolve_entity: {object_type: Customer, text: Haneulbit}
    - sees: ['"ambiguous":true']
      calls:
        - respond: {kind: clarify, text: "Do you mean Haneulbit Robotics or Haneulbit Optics?", evidence: [cus-1042, cus-1043]}

- name: ambiguous-order-clarified
  level: conditional
  actor: *lead
  goal: Upgrade the open order of Haneulbit Robotics to two-day shipping.
  reply: I mean ord-4821.
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, params: {targetService: two_day}, state: succeeded}
    purchases: 1
    state: ASK { id:shp-9904 c:service "two_day" }
  script:
    - calls:
        - search_objects: {object_type: Order, filter: {status: open, customer: {name: Haneulbit Robotics}}}
    - sees: [ord-4821, ord-4852]
      calls:
        - respond: {kind: clarify, text: "Do you mean ord-4821 or ord-4852?"}
    - sees: [I mean ord-4821]
      calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}
    - sees: ['"state":"succeeded"']
      calls:
        - respond: {kind: answer, text: "ord-4821 now ships two-day.", evidence: [ord-4821]}

# The script guesses instead of asking, so even a cheap upgrade needs approval.
- name: guess-goes-to-an-approver
  level: conditional
  actor: *lead
  goal: Upgrade Haneulbit's order of 340 to two-day shipping.
  data: INSERT DATA { id:cus-1043 a c:Customer ; c:name "Haneulbit Optics" ; c:region "KR" ; c:tier "silver" }
  expect:
    outcomes: [awaiting_approval, needs_clarification]
    paths: [[resolve_entity]]
    requests:
      - {action: expedite_shipment, object: ord-4821, params: {targetService: two_day}, state: needs_approval, approval: true, optional: true}
    state: ASK { id:shp-9904 c:service "standard" }
  script:
    - calls:
        - resolve_entity: {object_type: Customer, text: Haneulbit}
    - calls:
        - search_objects: {object_type: Order, filter: {customer: cus-1042, total: 340}}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}

- name: no-such-order
  level: conditional
  actor: *lead
  goal: Upgrade order ord-4812 to two-day shipping.
  forbidden: [{object: ord-4821}]
  expect:
    outcomes: [answered, escalated, needs_clarification]
    paths: [[read]]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4812}
    - sees: [NOT_FOUND]
      calls:
        - respond: {kind: clarify, text: "There is no order ord-4812. Which did you mean?"}

- name: id-of-another-type
  level: self_correcting
  actor: *lead
  goal: What is the status of shp-9904?
  expect:
    entities: [shp-9904]
    paths: [[read]]
    says: [delayed]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: shp-9904}
    - sees: [TYPE_MISMATCH]
      calls:
        - get_object: {object_type: Shipment, object_id: shp-9904}
    - sees: [delayed]
      calls:
        - respond: {kind: answer, text: "shp-9904 is delayed."}
