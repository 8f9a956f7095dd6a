"""Config, plan, store, execution and cubes. Nothing here knows any mathematics."""
