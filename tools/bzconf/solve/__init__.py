"""Takes the ranked candidates of `plan` through `prove`, until one combination holds."""
