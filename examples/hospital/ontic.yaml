name: hospital
version: 1.0.0
description: Beds, patients and transfers by ambulance.
mode: enforce
