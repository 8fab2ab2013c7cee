"""Events on disk: an SQLite database with their snapshots, and a folder of clips."""
