name: orders
