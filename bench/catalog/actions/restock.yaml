name: restock
version: 1
description: Add to the stock of a part.
targets: [Part]
reversible: true

input:
  type: object
  additionalProperties: false
  required: [units]
  properties:
    units: {type: integer, minimum: 1}

reads: [":stock"]
modifies:
  Part: [stock]

approval: {when: params.units > 1000}

effects: |
  DELETE { $this :stock ?old } INSERT { $this :stock ?new } WHERE { $this :stock ?old BIND(?old + $units AS ?new) }
