"""Makes programs from the left side of a rule, varying all that it leaves free."""
