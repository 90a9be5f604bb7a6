name: air_freight
version: 1
description: Have the carrier fly in one more of a part.
targets: [Part]

reads: [":stock"]
modifies:
  Part: [stock]

calls: [{service: carrier, operation: upgrade, compensate: cancel_upgrade}]
effects: |
  DELETE { $this :stock ?old } INSERT { $this :stock ?new } WHERE { $this :stock ?old BIND(?old + 1 AS ?new) }
