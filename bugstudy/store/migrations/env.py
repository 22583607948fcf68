"""Alembic's entry point. ``bugstudy.store.database.migrate`` supplies the connection."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
