name: upgrade
version: 1
targets: [Parcel]
input:
  type: object
  required: [targetService, cost]
  properties:
    targetService: {type: string}
    cost: {type: integer}
reads: [":service"]
modifies: {Parcel: [service]}
approval: {when: params.cost > 25}
calls:
  - {service: carrier, operation: upgrade, compensate: cancel_upgrade}
retries: {attempts: 20, timeout: 3s, backoff: 20ms}
effects: DELETE { $this :service ?old } INSERT { $this :service $targetService } WHERE { $this :service ?old }
