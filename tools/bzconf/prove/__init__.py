"""Real compiles and links with the flags of a plan. Nothing that is built is ever run."""
