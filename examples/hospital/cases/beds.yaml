cases:
  - name: a nurse sees one ward, and a bed manager no diagnosis
    steps:
      - as: nurse
        visible:
          - bed-n2
          - pat-101: {diagnosis: unstable angina}
        hidden: [bed-s2, pat-202]
      - as: bed-manager
        visible:
          - pat-202: {bed: bed-s1}
        hidden:
          - pat-202: [diagnosis]

  - name: a nurse closes two beds at once
    steps:
      - as: nurse
        propose: close_beds
        object: ward-north
        params: {beds: [bed-n2, bed-n3], reason: cleaning}
        expect:
          state: succeeded
          changes:
            bed-n2: {status: closed, closedFor: cleaning}
            bed-n3: {status: closed, closedFor: cleaning}

  - name: one occupied bed keeps all of them open
    steps:
      - as: nurse
        propose: close_beds
        object: ward-north
        params: {beds: [bed-n2, bed-n1], reason: repair}
        expect: {error: "PRECONDITION_FAILED:free", says: ["beds[1]"], changes: {}}

  - name: a nurse cannot name another ward's bed
    steps:
      - as: nurse
        propose: close_beds
        object: ward-north
        params: {beds: [bed-n2, bed-s2], reason: repair}
        expect: {error: NOT_FOUND}

  - name: a third bed needs a bed manager
    steps:
      - as: nurse
        propose: close_beds
        object: ward-north
        params: {beds: [bed-n2, bed-n3, bed-n4], reason: staffing}
        expect:
          state: needs_approval
          says: [the bed count of 3 is over nurse's closure limit of 2]
      - as: doctor
        approve: close_beds
        expect: {error: FORBIDDEN}
      - as: bed-manager
        approve: close_beds
        expect: {state: succeeded}
      - as: nurse
        visible:
          - bed-n4: {status: closed}
