name: reassign_inventory
version: 1
description: >-
  Fill a backordered reservation from another facility in its region. Stock that is held for other
  orders is never taken.
targets: [InventoryReservation]
toolsets: [support]
reversible: true

input:
  type: object
  additionalProperties: false
  required: [reservationVersion, facilityId, reason]
  properties:
    reservationVersion: {type: integer, minimum: 1, description: The reservation's version when you last read it.}
    facilityId: {type: string, description: The ID of the Facility that has the stock.}
    reason: {type: string, minLength: 10, maxLength: 500, description: Why the stock should move.}
versionParam: reservationVersion
references: {facilityId: Facility}

reads: [c:status, c:region, c:facility, c:orderLine, c:line, c:sku, c:quantity, c:onHand, c:restockOn]
modifies:
  InventoryReservation: [facility, status, restockOn]

preconditions:
  - name: backordered
    message: The reservation is not a backorder of an open order.
    ask: ASK { $this c:status "backordered" ; c:orderLine/^c:line/c:status "open" }
  - name: same_region
    message: The facility is in another region.
    ask: ASK { $this c:region ?region . $facilityId c:region ?region }
  - name: stock_available
    message: The facility has too few units that are not held for other orders.
    known: [] # no hold means that nothing is held
    ask: |
      ASK {
        $this c:quantity ?needed ; c:orderLine/c:sku ?sku .
        [] c:facility $facilityId ; c:sku ?sku ; c:onHand ?onHand .
        OPTIONAL { [] c:status "held" ; c:facility $facilityId ; c:orderLine/c:sku ?sku ; c:quantity ?held }
      }
      GROUP BY ?needed ?onHand
      HAVING (?onHand - SUM(COALESCE(?held, 0)) >= ?needed)

approval:
  when: [match.confidence < 0.9]

effects: |
  DELETE WHERE { $this c:restockOn ?day } ;
  DELETE { $this c:facility ?old ; c:status "backordered" }
  INSERT { $this c:facility $facilityId ; c:status "held" }
  WHERE { $this c:facility ?old }
verify:
  - name: stock_held
    ask: ASK { $this c:facility $facilityId ; c:status "held" }
