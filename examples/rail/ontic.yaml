name: rail
version: 1.0.0
description: Wagonload freight for a rail operator.
mode: enforce
