"""Machine to frozen facts: one module for each subject."""
