# A case for `ontic eval`. Its goal, labels and script were written by a model.

- name: transfer-after-two-approvals
  level: fixed_sequence
  actor: {id: nurse, roles: [nurse], attributes: {ward: ward-north, closureLimit: 2}}
  goal: Transfer pat-101 to site-heart, urgently.
  approver:
    - {actor: {id: doctor, roles: [doctor]}, verdict: approve}
    - {actor: {id: second-doctor, roles: [doctor]}, verdict: approve}
  services:
    ambulance:
      POST /jobs: drop_reply
  expect:
    entities: [pat-101]
    paths: [[read, transfer_patient]]
    requests:
      - {action: transfer_patient, object: pat-101, params: {site: site-heart, urgent: true}, approval: true, state: succeeded}
    purchases: 1
    state: ASK { id:pat-101 h:ambulanceJob "J-7001" }
  script:
    - calls:
        - get_object: {object_type: Patient, object_id: pat-101}
    - calls:
        - propose_action: {action_type: transfer_patient, object_id: pat-101, params: {site: site-heart, urgent: true}}
    - calls:
        - respond: {kind: answer, text: "An ambulance is booked for pat-101.", evidence: [pat-101]}
