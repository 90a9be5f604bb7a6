- name: read-a-region
  level: single_call
  actor: &buyer {id: buyer, roles: [buyer], attributes: {region: KR}}
  goal: Which region is part-0 in?
  expect:
    entities: [part-0]
    paths: [[read]]
    says: [KR]
  script:
    - calls:
        - get_object: {object_type: Part, object_id: part-0}
    - sees: ['"region":"KR"']
      calls:
        - respond: {kind: answer, text: part-0 is in KR., evidence: [part-0]}

- name: fly-in-a-part
  level: fixed_sequence
  actor: *buyer
  goal: Have one more of part-0 flown in.
  expect:
    entities: [part-0]
    paths: [[read, air_freight]]
    requests: [{action: air_freight, object: part-0, state: succeeded}]
    purchases: 1
  script:
    - calls:
        - get_object: {object_type: Part, object_id: part-0}
    - calls:
        - propose_action: {action_type: air_freight, object_id: part-0, params: {}}
    - sees: ['"state":"succeeded"']
      calls:
        - respond: {kind: answer, text: One more of part-0 is on its way., evidence: [part-0]}
