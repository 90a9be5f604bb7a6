name: transfer_patient
version: 1
description: Book an ambulance to take a patient to another site. Two doctors must approve.
targets: [Patient]
toolsets: [ward]
requireReadAt: true

input:
  type: object
  required: [site]
  properties:
    site: {type: string, description: The ID of the Site that is to take the patient.}
    urgent: {type: boolean, default: false}
    equipment:
      type: array
      items: {type: string, enum: [oxygen, monitor, stretcher]}
      uniqueItems: true
      description: What the ambulance must carry.
references: {site: Site}

reads: [h:status, h:bed, h:ward, h:locationCode, h:accepting]
modifies:
  Patient: [status, destination, ambulanceJob]

preconditions:
  - name: admitted
    message: An ambulance is already booked.
    ask: ASK { $this h:status "admitted" }
  - name: accepting
    message: The site takes no transfers now.
    ask: ASK { $site h:accepting true }

context: SELECT ?from ?to { $this h:bed/h:ward/h:locationCode ?from . $site h:locationCode ?to }
evidence: [from, to]
approval:
  approvers: 2
  escalate: {after: 30m, to: duty-director}
  expires: 4h

# The service takes no idempotency key. After a lost answer, Ontic searches for its own reference before it
# books again.
calls:
  - service: ambulance
    http:
      method: POST
      path: /jobs
      body:
        clientRef: $call_key
        passenger: {recordNo: $this}
        journey: {from: $from, to: $to}
        blueLight: $urgent
        kit: $equipment
      result: {job: $.jobNo}
      message: $.problem.text
      responses:
        - {when: {$.stage: QUEUED}, means: pending}
        - {when: {$.stage: CREWED}, means: succeeded}
        - {when: {$.stage: NO_CREW}, means: failed}
      poll:
        path: /jobs/$result_job
      lookup:
        path: /jobs
        query: {clientRef: $call_key}
        find: $.matches
output:
  type: object
  required: [job]
  properties: {job: {type: string}}

effects: |
  DELETE { $this h:status "admitted" } INSERT { $this h:status "awaiting_ambulance" ; h:destination $site } WHERE {}
onResult: INSERT { $this h:ambulanceJob $result_job } WHERE {}
