"""The other projects that are configured with this one."""
