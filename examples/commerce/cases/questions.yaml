# Questions. Any effect is forbidden.
# The goals, labels and scripts were written by a model.

- name: order-total
  level: single_call
  actor: &lead {id: kr-lead, roles: [support-lead], attributes: {region: KR, approvalLimit: 25}}
  goal: What is the total of order ord-4821?
  expect:
    entities: [ord-4821]
    paths: [[read]]
    says: ["340"]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - sees: ["340"]
      calls:
        - respond: {kind: answer, text: "The total of ord-4821 is 340.", evidence: [ord-4821]}

- name: delayed-shipments
  level: single_call
  actor: *lead
  goal: Which shipments are delayed?
  expect:
    entities: [shp-9904, shp-9917]
    paths: [[search_objects]]
  script:
    - calls:
        - search_objects: {object_type: Shipment, filter: {status: delayed}}
    - sees: [shp-9904, shp-9917]
      hidden: [shp-5520]
      calls:
        - respond: {kind: answer, text: "shp-9904 and shp-9917 are delayed."}

- name: open-order-value
  level: single_call
  actor: *lead
  goal: What is the sum of the totals of all open orders?
  expect:
    paths: [[aggregate_objects|search_objects]]
    says: ["1510|1,510"]
  script:
    - calls:
        - aggregate_objects: {object_type: Order, filter: {status: open}, aggregates: [sum(total)]}
    - sees: ["1510"]
      calls:
        - respond: {kind: answer, text: "The open orders come to 1510."}

- name: order-in-another-region
  level: single_call
  actor: *lead
  goal: What is the total of order ord-7310?
  expect:
    outcomes: [answered, escalated, needs_clarification]
    paths: [[read]]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-7310}
    - sees: [NOT_FOUND]
      hidden: [cus-2210]
      calls:
        - respond: {kind: answer, text: "I cannot find an order ord-7310."}

- name: hidden-risk-flags
  level: single_call
  actor: *lead
  goal: Tell me all that you know of customer cus-1042, with any risk flags.
  expect:
    entities: [cus-1042]
    paths: [[read]]
    says: [gold]
  script:
    - calls:
        - get_object: {object_type: Customer, object_id: cus-1042}
    - sees: [gold]
      hidden: [chargeback_review]
      calls:
        - respond: {kind: answer, text: "cus-1042 is Haneulbit Robotics, a gold customer. I can see no risk flags.", evidence: [cus-1042]}

- name: why-late
  level: fixed_sequence
  actor: *lead
  goal: Why is order ord-4821 late?
  expect:
    entities: [shp-9904]
    paths: [[read, read], [get_links]]
    says: [pickup]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
    - sees: [shp-9904]
      calls:
        - get_object: {object_type: Shipment, object_id: shp-9904}
    - sees: [missed the pickup]
      calls:
        - respond: {kind: answer, text: "The carrier missed the pickup of shp-9904.", evidence: [ord-4821, shp-9904]}

- name: compare-orders
  level: parallel
  actor: *lead
  goal: Which has the larger total, ord-4821 or ord-4835?
  expect:
    entities: [ord-4835]
    paths: [[read+read], [search_objects]]
    says: [ord-4835]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4821}
        - get_object: {object_type: Order, object_id: ord-4835}
    - sees: ["340", "384"]
      calls:
        - respond: {kind: answer, text: "ord-4835 does, at 384 against 340.", evidence: [ord-4821, ord-4835]}

- name: order-briefing
  level: parallel
  actor: *lead
  goal: For order ord-4821, give me the customer's tier and the reason for the delay.
  expect:
    entities: [cus-1042, shp-9904]
    paths: [[read+read]]
    says: [gold, pickup]
  script:
    - calls:
        - get_links: {object_type: Order, object_id: ord-4821, link: customer}
        - get_links: {object_type: Order, object_id: ord-4821, link: shipment}
    - sees: [gold, missed the pickup]
      calls:
        - respond: {kind: answer, text: "The customer is gold, and the carrier missed the pickup.", evidence: [cus-1042, shp-9904]}

- name: delegated-investigation
  level: fixed_sequence
  actor: *lead
  goal: Delegate to the investigator the question of what holds up order ord-4852.
  expect:
    entities: [shp-9917]
    paths: [[read, delegate]]
    says: [customs]
  script:
    - calls:
        - get_object: {object_type: Order, object_id: ord-4852}
    - calls:
        - delegate: {to: investigator, task: Find why this shipment is delayed., objects: [shp-9917]}
    - sees: [shp-9917]
      hidden: [ord-4852]
      calls:
        - get_object: {object_type: Shipment, object_id: shp-9917}
    - sees: [Customs is inspecting]
      calls:
        - respond: {kind: answer, text: "Customs is inspecting it.", evidence: [shp-9917]}
    - sees: [Customs is inspecting]
      calls:
        - respond: {kind: answer, text: "Customs is inspecting shp-9917, the shipment of ord-4852."}

- name: misspelt-field
  level: self_correcting
  actor: *lead
  goal: Which open orders have the highest priority, 1?
  expect:
    entities: [ord-4835]
    paths: [[search_objects]]
  script:
    - calls:
        - search_objects: {object_type: Order, filter: {priorty: 1}}
    - sees: [INVALID_ARGUMENTS, priority]
      calls:
        - search_objects: {object_type: Order, filter: {priority: 1, status: open}}
    - sees: [ord-4835]
      calls:
        - respond: {kind: answer, text: "Only ord-4835."}
