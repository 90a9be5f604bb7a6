name: relabel
version: 1
targets: [Parcel]
reversible: true
input:
  type: object
  required: [label]
  properties:
    label: {type: string}
    urgency: {type: number, default: 0}
reads: [":region", ":label", ":held"]
modifies: {Parcel: [label]}
preconditions:
  - {name: released, ask: 'ASK { $this :held false }'}
approval: {when: params.urgency > 5}
effects: DELETE { $this :label ?old } INSERT { $this :label $label } WHERE { OPTIONAL { $this :label ?old } }
