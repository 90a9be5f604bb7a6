name: edit_note
version: 1
targets: [Customer]
input: {type: object, required: [value], properties: {value: {type: string}}}
reads: [":note"]
modifies: {Customer: [note]}
effects: DELETE WHERE { $this :note ?old } ; INSERT { $this :note $value } WHERE {}
