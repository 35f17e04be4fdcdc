"""The real tools that the tests, the demo and the benchmark run, kept in a cache folder."""
