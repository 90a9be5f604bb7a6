package ontic.read

allow contains {"type": "Customer"}

allow contains {"type": "Order"}
