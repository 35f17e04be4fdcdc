"""The check before each build that the project file and the tools are still the proved ones."""
