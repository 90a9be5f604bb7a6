name: flag_wagon
version: 1
description: Take a wagon out of service until a defect has been inspected.
targets: [Wagon]
toolsets: [dispatch, inspection]
reversible: true

input:
  type: object
  additionalProperties: false
  required: [defect]
  properties:
    defect: {type: string, minLength: 10, maxLength: 500, description: What is wrong with the wagon.}

reads: [r:status, r:defect]
modifies:
  Wagon: [status, defect]

preconditions:
  - name: in_service
    message: The wagon is already flagged.
    ask: ASK { $this r:status "in_service" }

effects: |
  DELETE WHERE { $this r:defect ?repaired } ;
  DELETE { $this r:status "in_service" } INSERT { $this r:status "flagged" ; r:defect $defect } WHERE {}
verify:
  - name: flagged
    ask: ASK { $this r:status "flagged" }
