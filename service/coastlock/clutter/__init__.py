"""From Doppler spectra to a map of sea, land and boundary."""
