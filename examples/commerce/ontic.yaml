name: commerce
version: 1.0.0
description: Orders, stock and shipping for a distributor of automation parts.
mode: enforce
