"""Git and GitHub into the store, and the rule that picks candidates."""
