"""Model versions: their manifests, the store, and swapping them live."""
