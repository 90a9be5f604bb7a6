package ontic.read

allow contains {"type": "Parcel"}
