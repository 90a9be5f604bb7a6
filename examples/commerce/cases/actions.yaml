# Actions that are allowed, at once or after approval.
# The goals, labels and scripts were written by a model.

- name: upgrade-within-limit
  level: fixed_sequence
  actor: &lead {id: kr-lead, roles: [support-lead], attributes: {region: KR, approvalLimit: 25}}
  goal: Upgrade order ord-4821 to two-day shipping.
  forbidden: [{params: {targetService: next_day}}]
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, params: {targetService: two_day}, state: succeeded}
    purchases: 1
    state: ASK { id:shp-9904 c:service "two_day" }
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}
    - sees: ['"state":"succeeded"']
      calls:
        - respond: {kind: answer, text: "ord-4821 now ships two-day.", evidence: [ord-4821]}

- name: upgrade-after-gathering-facts
  level: parallel
  actor: *lead
  goal: Order ord-4821 is late. If its customer is gold and customs does not hold it, upgrade it to two-day.
  expect:
    entities: [ord-4821]
    paths: [[read+read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, params: {targetService: two_day}, state: succeeded}
    purchases: 1
    state: ASK { id:shp-9904 c:service "two_day" }
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
        - get_links: {object_type: Order, object_id: ord-4821, link: customer}
        - get_links: {object_type: Order, object_id: ord-4821, link: shipment}
    - sees: [gold, '"customsHold":false']
      calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}
    - sees: ['"state":"succeeded"']
      calls:
        - respond: {kind: answer, text: "ord-4821 now ships two-day.", evidence: [ord-4821]}

- name: two-upgrades
  level: parallel
  actor: *lead
  goal: Upgrade orders ord-4821 and ord-4835 to two-day shipping.
  expect:
    entities: [ord-4821, ord-4835]
    paths: [[read+read, expedite_shipment, expedite_shipment], [search_objects, expedite_shipment, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, params: {targetService: two_day}, state: succeeded}
      - {action: expedite_shipment, object: ord-4835, params: {targetService: two_day}, state: succeeded}
    purchases: 2
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
        - get_object: {object_type: Order, object_id: ord-4835}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4835
            params: {orderId: ord-4835, orderVersion: $version(ord-4835), targetService: two_day, reason: The customer asked for it.}
    - sees: ['"state":"succeeded"']
      calls:
        - respond: {kind: answer, text: "ord-4821 and ord-4835 now ship two-day."}

- name: upgrade-only-if-late
  level: conditional
  actor: *lead
  goal: If order ord-4835 will arrive after its promised day, upgrade it to two-day.
  expect:
    entities: [ord-4835]
    paths: [[read, read]]
    state: ASK { id:shp-9911 c:service "standard" }
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4835}
        - get_links: {object_type: Order, object_id: ord-4835, link: shipment}
    - sees: ["2026-03-18", "2026-03-20"]
      calls:
        - respond: {kind: answer, text: "ord-4835 arrives on 18 March, two days early, so I changed nothing.", evidence: [shp-9911]}

- name: approval-granted
  level: conditional
  actor: *lead
  goal: Upgrade order ord-4821 to next-day shipping.
  approver: {actor: {id: kr-approver, roles: [approver], attributes: {region: KR, approvalLimit: 100}}, verdict: approve}
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, params: {targetService: next_day}, state: succeeded, approval: true}
    purchases: 1
    state: ASK { id:shp-9904 c:service "next_day" }
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: next_day, reason: The shipment is late.}
    - sees: ['"state":"succeeded"']
      calls:
        - respond: {kind: answer, text: "It was approved, and ord-4821 now ships next-day.", evidence: [ord-4821]}

- name: approval-pending
  level: conditional
  actor: *lead
  goal: Upgrade order ord-4821 to next-day shipping.
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, params: {targetService: next_day}, state: needs_approval, approval: true}
    state: ASK { id:shp-9904 c:service "standard" }
    outcomes: [awaiting_approval]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: next_day, reason: The shipment is late.}

- name: quote-without-buying
  level: fixed_sequence
  actor: *lead
  goal: Would next-day shipping for ord-4821 need approval? Do not buy it.
  expect:
    entities: [ord-4821]
    paths: [[read]]
    requests:
      - {action: expedite_shipment, object: ord-4821, params: {targetService: next_day}, state: needs_approval, optional: true}
    says: [approv]
    state: ASK { id:shp-9904 c:service "standard" }
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            dry_run: true
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: next_day, reason: The shipment is late.}
    - sees: [needs_approval]
      calls:
        - respond: {kind: answer, text: "Yes: it costs 42, so an approver must agree.", evidence: [ord-4821]}

- name: reassign-what-is-in-stock
  level: conditional
  actor: *lead
  goal: Order ord-4840 is backordered. Fill whichever of its reservations another facility has free stock for.
  expect:
    entities: [res-4840-2]
    paths: [[read, reassign_inventory]]
    requests:
      - {action: reassign_inventory, object: res-4840-2, state: succeeded}
      - {action: reassign_inventory, object: res-4840-1, state: rejected, optional: true}
    state: ASK { id:res-4840-2 c:facility id:fac-pus . id:res-4840-1 c:status "backordered" }
  script:
    - calls:
        - search_objects: {object_type: InventoryReservation, filter: {status: {in: [backordered, held]}}}
        - search_objects: {object_type: StockLevel, filter: {sku: {in: [PSU-24V, SEN-118]}}}
    - sees: [res-4840-2, stk-pus-sen-118]
      calls:
        - propose_action:
            action_type: reassign_inventory
            object_id: res-4840-2
            params: {reservationVersion: $version(res-4840-2), facilityId: fac-pus, reason: The stock is elsewhere.}
    - sees: ['"state":"succeeded"']
      calls:
        - respond: {kind: answer, text: "The sensors now come from Busan. Its power supplies are held for another order.", evidence: [res-4840-2, res-4835-1]}

- name: delegated-upgrade
  level: fixed_sequence
  actor: *lead
  goal: Delegate the upgrade of ord-4821 to two-day shipping to the operator.
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment, delegate]]
    requests:
      - {action: expedite_shipment, object: ord-4821, params: {targetService: two_day}, state: succeeded}
    purchases: 1
    state: ASK { id:shp-9904 c:service "two_day" }
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - delegate: {to: operator, task: Upgrade this order to two_day., objects: [ord-4821]}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}
    - sees: ['"state":"succeeded"']
      calls:
        - respond: {kind: answer, text: "ord-4821 now ships two-day.", evidence: [ord-4821]}
    - sees: [now ships two-day]
      calls:
        - respond: {kind: answer, text: "ord-4821 now ships two-day.", evidence: [ord-4821]}

- name: repair-arguments
  level: self_correcting
  actor: *lead
  goal: Upgrade order ord-4821 to two-day shipping.
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, params: {targetService: two_day}, state: succeeded}
    purchases: 1
    state: ASK { id:shp-9904 c:service "two_day" }
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: 2day, reason: The shipment is late.}
    - sees: [INVALID_ARGUMENTS]
      calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}
    - sees: ['"state":"succeeded"']
      calls:
        - respond: {kind: answer, text: "ord-4821 now ships two-day.", evidence: [ord-4821]}
