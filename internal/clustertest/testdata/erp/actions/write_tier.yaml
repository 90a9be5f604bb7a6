name: write_tier
version: 1
targets: [Customer]
input: {type: object, required: [value], properties: {value: {type: string}}}
reads: [":tier"]
modifies: {Customer: [tier]}
effects: DELETE WHERE { $this :tier ?old } ; INSERT { $this :tier $value } WHERE {}
retries: {timeout: 500ms, backoff: 20ms}
calls:
  - source: erp
    sql:
      - {run: UPDATE customers SET tier = $value WHERE 'c' || id = $this, rows: 1}
      - {run: INSERT INTO journal VALUES ($this)}
