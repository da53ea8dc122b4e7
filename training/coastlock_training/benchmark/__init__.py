"""The MSADGN paper's protocol on any four domains, and the report of it."""
