name: erp
version: 1.0.0
