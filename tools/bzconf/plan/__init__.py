"""Facts, answers and the project file to records. Pure: nothing here runs or reads anything."""
