"""The FSE'21 study itself: its tables, its findings, and the check against print."""
