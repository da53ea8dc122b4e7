"""Tables of spectra as data sets come, made into domains of `features`."""
