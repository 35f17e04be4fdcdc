"""`bzconf import`: what upstream's build files ask, as checks."""
