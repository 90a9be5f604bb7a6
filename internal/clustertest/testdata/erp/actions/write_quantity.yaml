name: write_quantity
version: 1
targets: [Order]
input: {type: object, required: [value], properties: {value: {type: string}}}
reads: [":quantity"]
modifies: {Order: [quantity]}
context: SELECT ?old (?old + 1 AS ?new) { $this :quantity ?old }
effects: DELETE { $this :quantity $old } INSERT { $this :quantity $new } WHERE {}
retries: {timeout: 500ms, backoff: 20ms}
calls:
  - source: erp
    sql:
      - {run: UPDATE orders SET quantity = quantity + 1 WHERE 'o' || id = $this, rows: 1}
      - {run: INSERT INTO journal VALUES ($this)}
