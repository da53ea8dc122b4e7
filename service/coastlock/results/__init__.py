"""A dwell's result as users get it: one schema, and each form that is written from it."""
