"""Windows, as far as Wine can give it."""
