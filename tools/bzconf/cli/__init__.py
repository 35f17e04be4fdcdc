"""Click commands and reports. No decision is made here, and slow imports wait until needed."""
