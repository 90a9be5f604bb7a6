name: edit_tier
version: 1
targets: [Customer]
input: {type: object, required: [value], properties: {value: {type: string}}}
reads: [":tier"]
modifies: {Customer: [tier]}
effects: DELETE WHERE { $this :tier ?old } ; INSERT { $this :tier $value } WHERE {}
