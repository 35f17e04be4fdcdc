"""`compile_commands.json`, for clangd and other tools that read C++."""
