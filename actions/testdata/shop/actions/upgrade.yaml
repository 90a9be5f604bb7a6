name: upgrade
version: 2
targets: [Parcel]
input:
  type: object
  additionalProperties: false
  required: [version, targetService]
  properties:
    version: {type: integer}
    targetService: {type: string}
output: {type: object, required: [confirmation], properties: {confirmation: {type: string}}}
versionParam: version
reads: [":region", ":service", ":held", ":price"]
modifies: {Parcel: [service, rate, confirmation]}
preconditions:
  - {name: released, known: [":held"], shape: ":Released"}
context: SELECT ?rate ?incrementalCost { ?rate :service $targetService ; :price ?incrementalCost }
evidence: [incrementalCost]
governedBy: rate
approval:
  when: [incrementalCost > actor.approvalLimit, match.confidence < 0.9]
  expires: 24h
calls:
  - {service: carrier, operation: upgrade, compensate: cancel_upgrade}
retries: {attempts: 3, timeout: 700ms, backoff: 2ms}
effects: DELETE { $this :service ?old } INSERT { $this :service $targetService ; :rate $rate } WHERE { $this :service ?old }
onResult: INSERT { $this :confirmation $result_confirmation } WHERE {}
verify:
  - {name: upgraded, ask: 'ASK { $this :service $targetService }'}
