"""Libraries outside the workspace: one type, and a finder for each way to find one."""
