package main

func Example() {
	main()
	// Output:
	// ord-4821 is at version 1
	// ord-7310 is NOT_FOUND
	// expedite_shipment succeeded {"confirmation":"QW-000001"}
	// ord-4821 is at version 2
}
