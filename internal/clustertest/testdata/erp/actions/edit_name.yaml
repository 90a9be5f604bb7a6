name: edit_name
version: 1
targets: [Customer]
input: {type: object, required: [value], properties: {value: {type: string}}}
reads: [":name"]
modifies: {Customer: [name]}
effects: DELETE WHERE { $this :name ?old } ; INSERT { $this :name $value } WHERE {}
