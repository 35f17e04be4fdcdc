"""Frozen data types, and the knowledge that goes with them. Nothing here touches the machine."""
