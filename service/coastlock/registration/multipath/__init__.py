"""Several modes in one dwell, whose echoes need not differ in Doppler."""
