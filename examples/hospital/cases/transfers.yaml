cases:
  - name: two different doctors approve, and the ambulance is booked
    steps:
      - &propose
        as: nurse
        propose: transfer_patient
        object: pat-101
        params: {site: site-heart, urgent: true, equipment: [oxygen, monitor]}
        expect: {state: needs_approval, calls: []}
      - &first-approval
        as: doctor
        approve: transfer_patient
        expect: {state: needs_approval, approvals: [doctor], calls: []}
      - as: doctor
        approve: transfer_patient
        expect: {error: "PRECONDITION_FAILED:another_approver"}
      - as: second-doctor
        approve: transfer_patient
        expect:
          state: succeeded
          approvals: [doctor, second-doctor]
          changes:
            pat-101: {status: awaiting_ambulance, destination: site-heart, ambulanceJob: J-7001}
          calls:
            - service: ambulance
              route: POST /jobs
              json:
                passenger: {recordNo: pat-101}
                journey: {from: GEN-N, to: AHC}
                blueLight: true
                kit: [oxygen, monitor]

  - name: after half an hour the duty director may give the second approval
    steps:
      - *propose
      - *first-approval
      - after: 29m
        as: director
        approve: transfer_patient
        expect: {error: FORBIDDEN}
      - after: 1m
        await: transfer_patient
        expect: {state: needs_approval, escalatedTo: duty-director}
      - as: director
        approve: transfer_patient
        expect: {state: succeeded, approvals: [doctor, director]}

  - name: one approval is not enough, however long it waits
    steps:
      - *propose
      - *first-approval
      - after: 4h
        await: transfer_patient
        expect: {state: expired, calls: []}

  - name: a patient who was moved meanwhile must be looked at again
    steps:
      - as: nurse
        propose: transfer_patient
        object: pat-101
        params: {site: site-heart}
        meanwhile: DELETE DATA { id:pat-101 h:bed id:bed-n1 } ; INSERT DATA { id:pat-101 h:bed id:bed-n2 }
        expect: {error: STALE_VERSION}

  - name: without a crew the transfer fails, with the service's reason
    steps:
      - *propose
      - *first-approval
      - as: second-doctor
        approve: transfer_patient
        services:
          ambulance:
            GET /jobs/{jobNo}:
              - {status: 200, json: {jobNo: J-7001, stage: QUEUED}, times: 3}
              - {status: 200, json: {jobNo: J-7001, stage: NO_CREW, problem: {text: No crew before 06:00.}}}
        expect: {state: failed, says: ["No crew before 06:00."], changes: {}}

  - name: a lost answer books no second ambulance
    steps:
      - *propose
      - *first-approval
      - as: second-doctor
        approve: transfer_patient
        services:
          ambulance:
            POST /jobs: drop_reply
            GET /jobs: {fate: unavailable, repeat: true}
        expect:
          state: outcome_unknown
          calls: [{service: ambulance, route: POST /jobs}]
      - await: transfer_patient
        expect: {state: succeeded, calls: []}

  - name: a busy service is asked again
    steps:
      - *propose
      - *first-approval
      - as: second-doctor
        approve: transfer_patient
        services:
          ambulance:
            POST /jobs: {status: 429, headers: {Retry-After: "600"}}
        expect:
          state: succeeded
          calls:
            - {service: ambulance, route: POST /jobs}
            - {service: ambulance, route: POST /jobs}
