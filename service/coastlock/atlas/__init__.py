"""What is known across dwells: the fix log, and each radar's ionosphere and steady errors."""
