# The actors of the cases, and how the ambulance service answers unless a case says otherwise.

actors:
  nurse: {roles: [nurse], attributes: {ward: ward-north, closureLimit: 2}}
  doctor: {roles: [doctor]}
  second-doctor: {roles: [doctor]}
  bed-manager: {roles: [bed-manager]}
  director: {roles: [duty-director]}

services:
  ambulance:
    POST /jobs: {status: 201, json: {jobNo: J-7001, stage: QUEUED}}
    GET /jobs/{jobNo}: {status: 200, json: {jobNo: J-7001, stage: CREWED}}
    GET /jobs: {status: 200, json: {matches: [{jobNo: J-7001, stage: CREWED}]}}
