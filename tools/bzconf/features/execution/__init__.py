"""How the build runs: jobs, memory, caches and remote execution."""
