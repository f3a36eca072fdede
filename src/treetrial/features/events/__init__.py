"""Features from what each card, account or other entity did earlier."""
