"""The MSADGN paper's protocol on three or more domains, and the report of it."""
