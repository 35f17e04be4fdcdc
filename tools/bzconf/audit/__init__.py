"""Will a binary run on a machine? Reads instructions, GPU code and symbol versions."""
