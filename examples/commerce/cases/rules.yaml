# The cases of `ontic check`, and the stand-ins that `ontic eval` uses too.

actors:
  kr-lead: {roles: [support-lead], attributes: {region: KR, approvalLimit: 25}}
  kr-approver: {roles: [approver], attributes: {region: KR, approvalLimit: 100}}
  junior-approver: {roles: [approver], attributes: {region: KR, approvalLimit: 30}}

services:
  carrier:
    upgrade: {result: {confirmation: QW-000001}}

cases:
  - name: staff see their own region, and no risk flags
    steps:
      - as: kr-lead
        visible:
          - ord-4821: {total: 340, customer: cus-1042, promisedBy: 2026-03-12}
        hidden:
          - ord-7310
          - cus-1042: [riskFlags]

  - name: an upgrade within the limit is bought at once
    steps:
      - as: kr-lead
        propose: expedite_shipment
        object: ord-4821
        params: {targetService: two_day, reason: The carrier missed the pickup.}
        expect:
          state: succeeded
          changes: {shp-9904: {service: two_day}}
          calls:
            - {service: carrier, route: upgrade, json: {context: {incrementalCost: 18}}}

  - name: a dearer upgrade needs an approver whose limit covers it
    steps:
      - as: kr-lead
        propose: expedite_shipment
        object: ord-4821
        params: {targetService: next_day, reason: The carrier missed the pickup.}
        expect: {state: needs_approval, calls: []}
      - as: junior-approver
        approve: expedite_shipment
        expect: {error: FORBIDDEN, reasons: [OVER_APPROVAL_LIMIT]}
      - as: kr-approver
        approve: expedite_shipment
        expect: {state: succeeded, changes: {shp-9904: {service: next_day}}}

  - name: a purchase that was half made is cancelled
    steps:
      - as: kr-lead
        propose: expedite_shipment
        object: ord-4821
        params: {targetService: two_day, reason: The carrier missed the pickup.}
        services: {carrier: {upgrade: partial}}
        expect:
          state: compensated
          changes: {}
          calls:
            - {service: carrier, route: upgrade}
            - {service: carrier, route: cancel_upgrade}

  - name: a count is kept only if the warehouse takes it
    steps:
      - as: kr-lead
        propose: record_stock_count
        object: stk-icn-cbl-905
        params: {counted: 138}
        services: {warehouse: {record_stock_count: decline}}
        expect: {state: failed, changes: {}}
      - as: kr-lead
        propose: record_stock_count
        object: stk-icn-cbl-905
        params: {counted: 138}
        expect: {state: succeeded, changes: {stk-icn-cbl-905: {onHand: 138}}}
