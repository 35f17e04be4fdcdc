"""The one driver behind every GPU language. A feature gives it a `Language` and no more."""
