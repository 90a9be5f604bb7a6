name: sea_freight
version: 1
description: Have the carrier ship one more of a part, which may take long.
targets: [Part]

input:
  type: object
  properties:
    slow: {type: boolean, default: false}
    value: {type: integer, default: 1}

reads: [":stock"]
modifies:
  Part: [stock]

approval: {when: params.value > 1000}

calls: [{service: carrier, operation: ship}]
retries: {attempts: 20, timeout: 10m}
effects: |
  DELETE { $this :stock ?old } INSERT { $this :stock ?new } WHERE { $this :stock ?old BIND(?old + 1 AS ?new) }
