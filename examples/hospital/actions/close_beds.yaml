name: close_beds
version: 1
description: Close some free beds of a ward, all or none. More than you may close waits for a bed manager.
targets: [Ward]
toolsets: [ward]
reversible: true

input:
  type: object
  required: [beds, reason]
  properties:
    beds: {type: array, items: {type: string}, maxItems: 20, description: The IDs of the beds.}
    reason: {enum: [cleaning, repair, staffing], type: string}
references: {beds: Bed}

reads: [h:ward, h:status]
modifies:
  Bed: [status, closedFor]

preconditions:
  - name: on_ward
    message: A bed is on another ward.
    ask: ASK { $beds h:ward $this }
  - name: free
    message: A bed is not free.
    ask: ASK { $beds h:status "free" }

context: SELECT (COUNT(*) AS ?bedCount) { $beds h:ward $this }
evidence: [bedCount]
approval:
  when: bedCount > actor.closureLimit

effects: |
  DELETE { $beds h:status "free" } INSERT { $beds h:status "closed" ; h:closedFor $reason } WHERE {}
