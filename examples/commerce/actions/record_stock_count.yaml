name: record_stock_count
version: 1
description: Correct the units on hand after a count, in the warehouse's database too.
targets: [StockLevel]
reversible: true

input:
  type: object
  required: [counted]
  properties:
    counted: {type: integer, minimum: 0, maximum: 1000000, description: The units that were found.}

reads: [c:region, c:onHand]
modifies: {StockLevel: [onHand]}
fresh: {warehouse: 1m}
context: SELECT ?expected { $this c:onHand ?expected }

calls:
  - source: warehouse
    sql:
      - run: UPDATE stock SET on_hand = $counted WHERE id = $this AND on_hand = $expected
        rows: 1
        message: The stock has moved since it was last synced. Count it again.

effects: DELETE { $this c:onHand $expected } INSERT { $this c:onHand $counted } WHERE {}
