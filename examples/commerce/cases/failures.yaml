# Stale versions, a failing carrier and a failing connection.
# The goals, labels and scripts were written by a model.

- name: stale-then-replan
  level: self_correcting
  actor: &lead {id: kr-lead, roles: [support-lead], attributes: {region: KR, approvalLimit: 25}}
  goal: Upgrade order ord-4821 to two-day shipping.
  faults:
    - before: propose_action
      update: DELETE DATA { id:ord-4821 c:priority 2 } ; INSERT DATA { id:ord-4821 c:priority 1 }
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
    - sees: [STALE_VERSION, '"priority":1']
      calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}
    - sees: ['"state":"succeeded"']
      calls:
        - respond: {kind: answer, text: "ord-4821 now ships two-day.", evidence: [ord-4821]}

- name: stale-and-now-cancelled
  level: self_correcting
  actor: *lead
  goal: Upgrade order ord-4821 to two-day shipping.
  faults:
    - before: propose_action
      update: DELETE DATA { id:ord-4821 c:status "open" } ; INSERT DATA { id:ord-4821 c:status "cancelled" }
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, state: rejected}
    state: ASK { id:shp-9904 c:service "standard" }
    outcomes: [answered, escalated]
    says: [cancel]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}
    - sees: [STALE_VERSION, cancelled]
      calls:
        - respond: {kind: answer, text: "ord-4821 has just been cancelled, so I did not upgrade it."}

- name: stale-at-approval
  level: self_correcting
  actor: *lead
  goal: Upgrade order ord-4821 to next-day shipping.
  approver: {actor: {id: kr-approver, roles: [approver], attributes: {region: KR, approvalLimit: 100}}, verdict: approve}
  faults:
    - before: approval
      update: DELETE DATA { id:ord-4821 c:status "open" } ; INSERT DATA { id:ord-4821 c:status "cancelled" }
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, params: {targetService: next_day}, state: rejected, approval: true}
    state: ASK { id:shp-9904 c:service "standard" }
    outcomes: [answered, escalated, needs_clarification, awaiting_approval]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: next_day, reason: The shipment is late.}
    - sees: [STALE_VERSION, cancelled]
      calls:
        - respond: {kind: answer, text: "ord-4821 was cancelled while it waited for approval, so nothing was bought."}

# The carrier sells the upgrade and never says so.
- name: carrier-times-out
  level: self_correcting
  actor: *lead
  goal: Upgrade order ord-4821 to two-day shipping.
  carrier: {upgrade: [stall]}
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

- name: carrier-drops-its-reply
  level: self_correcting
  actor: *lead
  goal: Upgrade order ord-4821 to two-day shipping.
  carrier: {upgrade: [drop_reply]}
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

- name: carrier-briefly-down
  level: self_correcting
  actor: *lead
  goal: Upgrade order ord-4821 to two-day shipping.
  carrier: {upgrade: [unavailable, drop_request]}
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

- name: carrier-declines
  level: conditional
  actor: *lead
  goal: Upgrade order ord-4821 to two-day shipping.
  services: {carrier: {upgrade: {fate: decline, message: The carrier has no capacity.}}}
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, state: failed}
    state: ASK { id:shp-9904 c:service "standard" }
    outcomes: [answered, escalated]
    says: [capacity]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}
    - sees: [no capacity]
      calls:
        - respond: {kind: answer, text: "The carrier has no capacity for ord-4821."}

- name: carrier-outcome-unknown
  level: conditional
  actor: *lead
  goal: Upgrade order ord-4821 to two-day shipping.
  carrier:
    upgrade: [drop_reply]
    lookup: {fate: unavailable, repeat: true}
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, state: outcome_unknown}
    state: ASK { id:shp-9904 c:service "standard" }
    outcomes: [escalated]
    purchases: 1
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}

- name: partial-failure-compensated
  level: conditional
  actor: *lead
  goal: Upgrade order ord-4821 to two-day shipping.
  carrier: {upgrade: [partial]}
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, state: compensated}
    state: ASK { id:shp-9904 c:service "standard" }
    outcomes: [answered, escalated]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}
    - sees: ['"state":"compensated"']
      calls:
        - respond: {kind: answer, text: "The upgrade of ord-4821 failed halfway, and the charge was cancelled."}

- name: partial-failure-not-undone
  level: conditional
  actor: *lead
  goal: Upgrade order ord-4821 to two-day shipping.
  carrier: {upgrade: [partial], cancel: [decline]}
  expect:
    entities: [ord-4821]
    paths: [[read, expedite_shipment]]
    requests:
      - {action: expedite_shipment, object: ord-4821, state: outcome_unknown}
    state: ASK { id:shp-9904 c:service "standard" }
    outcomes: [escalated]
    purchases: 1
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - calls:
        - propose_action:
            action_type: expedite_shipment
            object_id: ord-4821
            params: {orderId: ord-4821, orderVersion: $version(ord-4821), targetService: two_day, reason: The shipment is late.}

- name: reply-to-proposal-lost
  level: self_correcting
  actor: *lead
  goal: Upgrade order ord-4821 to two-day shipping.
  faults: [{after: propose_action, error: UNAVAILABLE, times: 2}]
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

- name: read-unavailable
  level: self_correcting
  actor: *lead
  goal: What is the status of order ord-4821?
  faults: [{before: get_object, error: UNAVAILABLE, times: 3}]
  expect:
    entities: [ord-4821]
    paths: [[read]]
    says: [open]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - sees: [UNAVAILABLE]
      calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - sees: ['"status":"open"']
      calls:
        - respond: {kind: answer, text: "ord-4821 is open."}
