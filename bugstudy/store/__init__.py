"""A study's SQLite file: its tables, their migrations, and reading and writing items."""
