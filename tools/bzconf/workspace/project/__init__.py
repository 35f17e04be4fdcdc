"""The project file, `bzconf.yaml`."""
