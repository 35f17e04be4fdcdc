"""Takes the features' candidates through proofs, until one combination holds."""
